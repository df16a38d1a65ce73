package io.urutau.spec;

import static io.urutau.spec.SampleSpecs.compile;
import static io.urutau.spec.SampleSpecs.problems;
import static io.urutau.spec.SampleSpecs.sink;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.LakeSettings;
import io.urutau.plan.PipelinePlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadersKeyTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      [spark, trino, pyiceberg, clickhouse] | 2
      [athena, snowflake, bigquery]         | 2
      Databricks                            | 3
      [spark, snowflake, databricks]        | 3
      """)
  void choosesTheLowestFormatThatAllRead(String readers, int format) {
    assertThat(
            compile(sink("readers: " + readers))
                .sink()
                .settings(LakeSettings.class)
                .formatVersion())
        .isEqualTo(format);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      [databricks, athena] | # nothing            | sink.readers: databricks cannot read the deletes of format 2, and athena cannot read format 3;
      [databricks]         | formatVersion: 2     | sink.formatVersion: databricks cannot read the deletes of format 2;
      [spark, clickhouse]  | formatVersion: 3     | sink.formatVersion: clickhouse cannot read format 3;
      [trino, snowflake]   | deleteMode: equality | sink.deleteMode: snowflake cannot read equality deletes;
      []                   | # nothing            | sink.readers: needs at least one engine
      [excel]              | # nothing            | sink.readers[0]: must be spark, trino,
      """)
  void namesBothSidesOfAConflict(String readers, String other, String problem) {
    assertThat(problems(sink("readers: " + readers, other)))
        .singleElement()
        .asString()
        .startsWith("spec: " + problem);
  }

  @Test
  void refusesACastToATypeThatAReaderLacks() {
    String casts = "cast: {opens: time, ref: uuid}".indent(4);
    assertThat(problems(sink("readers: [trino, spark]") + casts))
        .containsExactly(
            "spec: tables[0].cast.opens: spark cannot read a column of type time; remove this, or remove that engine from sink.readers (line 13)");
    assertThat(problems(sink("readers: databricks") + casts)).hasSize(2);
  }

  @Test
  void theDefaultReadersRefuseNothing() {
    PipelinePlan plan =
        compile(sink("formatVersion: 3", "deleteMode: equality") + "cast: {opens: time}".indent(4));
    assertThat(plan.sink().settings(LakeSettings.class).formatVersion()).isEqualTo(3);
    assertThat(plan.routes().get(0).policies().equalityDeletes()).isTrue();
  }
}
