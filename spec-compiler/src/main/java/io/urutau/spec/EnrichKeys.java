package io.urutau.spec;

import io.urutau.plan.Secret;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.MapType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The keys of one item of a table's {@code enrich}. */
final class EnrichKeys {
  static final Key<String> TABLE =
      Key.of(
              "table",
              Scalars.matching(".+", "a name"),
              "the name of the reference, which its columns get as a prefix")
          .required();
  static final Key<Secret> URI =
      Key.of(
          "uri", Scalars.SECRET, "a Postgres or MySQL database, by default the pipeline's source");
  static final Key<String> QUERY =
      Key.of("query", Scalars.TEXT, "the query that gives the reference's rows").required();
  static final Key<Section> SOURCE =
      Key.of("source", Shape.of(URI, QUERY), "where the reference comes from").required();
  static final Key<Map<String, String>> ON =
      Key.of("on", new MapType<>(TableNames.COLUMN), "for each column to join on, the reference's")
          .required();
  static final Key<String> JOIN_TYPE =
      Key.of(
              "joinType",
              Scalars.choice(List.of("left", "left outer", "inner", "left semi", "left anti")),
              "which rows stay")
          .byDefault("left");
  static final Key<List<String>> SELECT =
      Key.of(
          "select", new ListType<>(TableNames.COLUMN), "the reference's columns to add, or \"*\"");
  static final Key<Map<String, String>> AS =
      Key.of("as", new MapType<>(TableNames.COLUMN), "other names for added columns");
  static final Key<Duration> REFRESH =
      Key.of("refresh", Scalars.DURATION, "the time from one load of the reference to the next")
          .byDefault("5m");
  static final Key<Long> MAX_ROWS =
      Key.of(
              "maxRows",
              Scalars.number(1, Integer.MAX_VALUE),
              "the most rows that the reference may have")
          .byDefault("1000000");
  static final Key<String> ON_COLD_START =
      Key.of(
              "onColdStart",
              Scalars.choice(List.of("buffer"), "pass", "drop"),
              "rows wait for the first load")
          .byDefault("buffer");

  static final Key<List<Section>> ENRICH =
      Key.of(
          "enrich",
          new ListType<>(
              Shape.of(TABLE, SOURCE, ON, JOIN_TYPE, SELECT, AS, REFRESH, MAX_ROWS, ON_COLD_START)),
          "joins with small reference tables");

  private EnrichKeys() {}
}
