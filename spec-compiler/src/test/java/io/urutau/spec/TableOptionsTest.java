package io.urutau.spec;

import static io.urutau.spec.StandInSpecs.compile;
import static io.urutau.spec.StandInSpecs.problems;
import static io.urutau.spec.StandInSpecs.source;
import static io.urutau.spec.StandInSpecs.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TablePolicies.Bootstrap;
import io.urutau.plan.TableRoute;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableOptionsTest {

  private static TableRoute route(String yaml) {
    return compile(yaml).routes().get(0);
  }

  @Test
  void readsEveryCastEvenWhereYamlSplitsIt() {
    String yaml =
        table(
            "cast: {a: decimal(9,2), b: DECIMAL(38, 2), c: string(hex), d: timestamptz( assume_utc )}");

    assertThat(route(yaml).selection().casts())
        .hasToString("{a=decimal(9,2), b=decimal(38,2), c=string(hex), d=timestamptz(assume_utc)}");
  }

  @ParameterizedTest
  @CsvSource({"null, true", "NULL, true", "~, true", "\"null\", true", "fail, false", "'', false"})
  void nullNeedsNoQuotesForOnBadValue(String value, boolean expected) {
    assertThat(route(table("onBadValue: " + value)).policies().nullBadValues()).isEqualTo(expected);
  }

  @Test
  void aTablesOwnBootstrapWinsOverSnapshotMode() {
    String yaml =
        source("snapshotMode: none")
            + "  - {source: public.b, writeMode: append, bootstrap: {mode: snapshot}}";

    assertThat(compile(yaml).routes())
        .extracting(route -> route.policies().bootstrap())
        .containsExactly(Bootstrap.NONE, Bootstrap.SNAPSHOT);
  }

  @Test
  void aNamedTableMustHaveEveryColumnThatItsEntryNames() {
    assertThat(
            route(table("columnExclude: [pasword]", "cast: {total: string}"))
                .selection()
                .namedColumns())
        .containsExactly("pasword", "total");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          columnExclude: [id]                            | columnExclude: cannot leave out id, which is part of the key
          columnExclude: [at]; partitionBy: day(at)      | columnExclude: cannot leave out at, which partitionBy needs
          columnFilter: [a]; partitionBy: day(at)        | columnFilter: cannot leave out at, which partitionBy needs
          columnFilter: [a]; columnExclude: [b]          | columnExclude: cannot be combined with columnFilter
          columnFilter: [a]; cast: {b: string}           | cast.b: has no effect on a column that is left out
          cast: {id: float64}                            | cast.id: a key column cannot be a float
          cast: {a: varchar}                             | cast.a: must be decimal(p,s), bool, int32,
          cast: {a: decimal(39,0)}                       | cast.a: decimal(p,s) needs a p from 1 to 38
          chunkColumn: at                                | chunkColumn: must be a column of the key: id
          chunkColumn: id; writeMode: append             | chunkColumn: has no effect on an append table
          onDelete: skip                                 | onDelete: has no effect unless writeMode is append
          filterImmutable: true; writeMode: append       | filterImmutable: has no effect without a filter
          filter: {where: {col: a, op: is_null}}; writeMode: append | filterImmutable: must be true for an append table
          recopy: auto; writeMode: append                | recopy: has no effect on an append table
          onBadValue: skip                               | onBadValue: must be fail, null or deadLetter
          metadata: [{from: op, as: ID}]                 | metadata[0].as: the target has a column ID already
          metadata: [{from: op, as: a}, {from: phase, as: a}] | metadata[1].as: the target has a column a already
          bootstrap: {startAt: current}                  | bootstrap.startAt: has no effect unless tables[0].bootstrap.mode is adopt
          bootstrap: {mode: adopt, position: 0/1}        | bootstrap.position: has no effect unless the table is adopted
          bootstrap: {mode: adopt, startAt: explicit}    | bootstrap.position: required when startAt is explicit
          bootstrap: {mode: adopt-verify}; writeMode: append | bootstrap: adopt-verify compares rows by key
          target: _urutau_shop                           | target: names that start with _urutau_ are reserved
          target: lake.*                                 | target: can be a pattern only where source is one
          """)
  void refusesWhatContradictsItselfOrHasNoEffect(String lines, String problem) {
    assertThat(problems(table(lines.split("; ", -1))))
        .singleElement()
        .asString()
        .startsWith("spec: tables[0]." + problem);
  }
}
