package io.urutau.spec;

import static io.urutau.spec.StandInSpecs.SMALLEST;
import static io.urutau.spec.StandInSpecs.compile;
import static io.urutau.spec.StandInSpecs.problems;
import static io.urutau.spec.StandInSpecs.sink;
import static io.urutau.spec.StandInSpecs.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TablesTest {
  private static TableRoute route(String yaml) {
    return compile(yaml).routes().get(0);
  }

  @Test
  void namesKeepTheirCaseAndMayBeQuoted() {
    TableRoute route = route(SMALLEST.replace("public.orders", "Sales.\"a.\"\"b*\""));

    assertThat(route.source()).isEqualTo(new TableName("Sales", "a.\"b*"));
    assertThat(route.target()).isEqualTo(new TableName("lake", "a.\"b*"));
    assertThat(route(table("target: Año")).target()).isEqualTo(new TableName("lake", "Año"));
    assertThat(route(table("target: '\"a.b\".c'")).target()).isEqualTo(new TableName("a.b", "c"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"orders", "a.b.c", "a.", ".b", "a..b", "a.\"b", "a.`b`", "a. b", "a.b,c"})
  void refusesAMalformedSource(String name) {
    assertThat(problems(SMALLEST.replace("public.orders", name)))
        .singleElement()
        .asString()
        .startsWith("spec: tables[0].source: must be schema.table or database.table");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b", "a\\b", "lake.\"..\"", "'\"../x\".t'"})
  void aTargetCannotLeaveTheWarehouse(String name) {
    assertThat(problems(table("target: " + name)))
        .singleElement()
        .asString()
        .startsWith("spec: tables[0].target: becomes a folder in the warehouse");
  }

  @Test
  void norCanADefaultTargetOrTheNamespace() {
    assertThat(problems(SMALLEST.replace("orders", "\"../x\"")))
        .containsExactly(
            "spec: tables[0].target: required, since the source's name cannot be a folder in the warehouse (line 10)");
    assertThat(problems(SMALLEST.replace("lake", "/etc")))
        .singleElement()
        .asString()
        .startsWith("spec: sink.namespace: becomes a folder");
  }

  @Test
  void aTargetNeedsANamespace() {
    assertThat(problems(SMALLEST.replace("namespace: lake", "")))
        .containsExactly(
            "spec: tables[0].target: needs a namespace; write namespace.table, or set sink.namespace (line 10)");
  }

  @Test
  void refusesASharedSourceOrTarget() {
    String yaml =
        SMALLEST
            + """
              - {source: archive.orders, writeMode: append}
              - {source: public."orders", target: copy, writeMode: append}
            """;

    assertThat(problems(yaml))
        .containsExactly(
            "spec: tables[1].target: lake.orders is already the target of tables[0]; give each source its own (line 12)",
            "spec: tables[2].source: public.orders is already listed as tables[0] (line 13)");
  }

  @Test
  void noTargetTakesTheTableOfAnothersDeadLetters() {
    String other = "  - {source: public.orders_dead_letters, primaryKey: [id]}\n";

    assertThat(problems(SMALLEST + "    onBadValue: deadLetter\n" + other))
        .singleElement()
        .asString()
        .contains("tables[1].target: the dead letters of lake.orders go to this table");
  }

  @Test
  void anAppendTableDropsItsKey() {
    TableRoute route = route(sink("defaults: {writeMode: append}"));

    assertThat(route.writeMode()).isEqualTo(WriteMode.APPEND);
    assertThat(route.primaryKey()).isEmpty();
    assertThat(route(sink("defaults: {writeMode: append}") + "    writeMode: upsert").writeMode())
        .isEqualTo(WriteMode.UPSERT);
  }

  @Test
  void oneValueNeedsNoBrackets() {
    TableRoute route = route(table("partitionBy: bucket(4, id)").replace("[id]", "id"));

    assertThat(route.primaryKey()).containsExactly("id");
    assertThat(route.partitionBy()).hasToString("[bucket(4, id)]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          []       | primaryKey: required when writeMode is upsert
          [a, a]   | primaryKey: names a column twice
          a, b     | primaryKey: write several values as a list: [a, b]
          [a, ~]   | primaryKey[1]: must be the name of a column
          [[a, b]] | primaryKey[0]: must be the name of a column, not a list
          """)
  void checksThePrimaryKey(String key, String problem) {
    assertThat(problems(SMALLEST.replace("[id]", key)))
        .singleElement()
        .asString()
        .startsWith("spec: tables[0]." + problem);
  }

  @Test
  void readsEveryTransformEvenWhereYamlSplitsIt() {
    String fields =
        "[identity(a), YEAR(b), month( c ), day(\"d.e\"), hour(f), bucket(16, g), truncate(2,g)]";

    assertThat(route(table("partitionBy: " + fields)).partitionBy())
        .hasToString(
            "[identity(a), year(b), month(c), day(d.e), hour(f), bucket(16, g), truncate(2, g)]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a",
        "days(a)",
        "day()",
        "day( )",
        "day(1, a)",
        "bucket(a)",
        "bucket(0, a)",
        "bucket(a, 4)"
      })
  void refusesOtherTransforms(String field) {
    assertThat(problems(table("partitionBy: [" + field + "]")))
        .singleElement()
        .asString()
        .startsWith("spec: tables[0].partitionBy[0]: must be identity(c), year(c),");
  }

  @Test
  void refusesRedundantTransforms() {
    assertThat(problems(table("partitionBy: [day(at), hour(at)]")))
        .containsExactly(
            "spec: tables[0].partitionBy: hour(at) cannot be combined with day(at); keep one (line 12)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          []                  | tables: needs at least one table
          public.orders       | tables: must be a list, each item after a "- "
          {source: public.a}  | tables: must be a list, each item after a "- ", not a mapping
          [public.orders]     | tables[0]: must be a mapping with keys such as "source: ..."
          """)
  void checksTheListOfTables(String tables, String problem) {
    assertThat(problems(SMALLEST.replaceFirst("(?s)tables:.*", "tables: " + tables)))
        .containsExactly("spec: " + problem + " (line 9)");
  }

  @Test
  void refusesABoundBelowTheWorkers() {
    String yaml = SMALLEST + "    workers: {number: 4, max: 2}\n";
    assertThat(problems(yaml))
        .containsExactly(
            "spec: tables[0].workers.max: must be at least workers.number, which is 4 (line 12)");
  }
}
