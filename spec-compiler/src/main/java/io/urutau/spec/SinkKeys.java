package io.urutau.spec;

import io.urutau.plan.Secret;
import io.urutau.plan.WriteMode;
import io.urutau.spec.model.DriverType;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.MapType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.net.URI;
import java.util.List;
import java.util.Map;

/** The keys under {@code sink}. */
final class SinkKeys {
  static final String REST = "iceberg+rest";
  static final String JDBC = "iceberg+jdbc";
  static final String GLUE = "iceberg+glue";
  static final String CLICKHOUSE = "clickhouse";
  static final String COUCHBASE = "couchbase";
  static final String DEFAULT_SCOPE = "_default";
  static final DriverType TYPES =
      new DriverType("sink type", List.of(REST, JDBC, GLUE, CLICKHOUSE, COUCHBASE));

  static final Key<String> TYPE = Key.of("type", TYPES, "the kind of destination").byDefault(REST);
  static final Key<Secret> URI =
      Key.of("uri", Scalars.SECRET, "the catalog or the server").orVariable("URUTAU_SINK_URI");
  static final Key<String> NAMESPACE =
      Key.of(
          "namespace",
          TableNames.NAMESPACE,
          "the namespace of the pipeline record, and of targets without one; in Couchbase the bucket");
  static final Key<String> WAREHOUSE =
      Key.of("warehouse", Scalars.TEXT, "where tables are stored, or its name in a REST catalog");
  static final Key<String> CLIENT_ID =
      Key.of("clientId", Scalars.TEXT, "the OAuth2 client, or the Couchbase user")
          .orVariable("URUTAU_SINK_CLIENT_ID")
          .onlyWhen(TYPE, REST, COUCHBASE);
  static final Key<Secret> CLIENT_SECRET =
      Key.of(
              "clientSecret",
              Scalars.SECRET,
              "the secret of the OAuth2 client, or the Couchbase password")
          .orVariable("URUTAU_SINK_CLIENT_SECRET")
          .onlyWhen(TYPE, REST, COUCHBASE);
  static final Key<String> SCOPE =
      Key.of(
              "scope",
              Scalars.TEXT,
              "the OAuth2 scope, or the Couchbase scope of targets without one")
          .orVariable("URUTAU_SINK_SCOPE")
          .onlyWhen(TYPE, REST, COUCHBASE);
  static final Key<Map<String, Secret>> PROPERTIES =
      Key.of(
          "properties",
          new MapType<>(Scalars.SECRET),
          "settings of the catalog and its FileIO, or of a plugin");
  static final Key<Map<String, String>> TABLE_PROPERTIES =
      Key.of("tableProperties", new MapType<>(Scalars.TEXT), "properties of new tables");
  static final Key<Long> FORMAT_VERSION =
      Key.of("formatVersion", Scalars.number(2, 3), "the Iceberg format of new tables")
          .byDefault("2");
  static final Key<String> DELETE_MODE =
      Key.of(
              "deleteMode",
              Scalars.choice(List.of("positional", "equality")),
              "how rows are deleted")
          .byDefault("positional");
  static final Key<Boolean> EVOLVE_SCHEMA =
      Key.of(
              "evolveSchema",
              Scalars.BOOLEAN,
              "whether targets follow schema changes, which otherwise stop the run")
          .byDefault("true");

  static final Key<WriteMode> DEFAULT_WRITE_MODE =
      Key.of("writeMode", TableKeys.WRITE_MODE.type(), "the write mode of tables without their own")
          .byDefault("upsert");
  static final Key<Long> TARGET_FILE_SIZE =
      Key.of("targetFileSize", Scalars.SIZE, "the size at which a data file is closed")
          .byDefault("512Mi");
  static final Key<Section> DEFAULTS =
      Key.of(
          "defaults",
          Shape.of(DEFAULT_WRITE_MODE, ofIceberg(TARGET_FILE_SIZE)),
          "settings of all tables");

  static final Key<String> COMMIT_MODE =
      Key.of(
              "commitMode",
              Scalars.choice(List.of("fast", "atomic")),
              "whether a commit is one transaction")
          .byDefault("fast")
          .onlyWhen(TYPE, COUCHBASE);

  static final Shape SHAPE =
      Shape.of(
          TYPE,
          URI,
          NAMESPACE,
          ofIceberg(WAREHOUSE),
          CLIENT_ID,
          CLIENT_SECRET,
          SCOPE,
          PROPERTIES,
          ofIceberg(TABLE_PROPERTIES),
          ofIceberg(FORMAT_VERSION),
          ofIceberg(DELETE_MODE),
          DEFAULTS,
          EVOLVE_SCHEMA,
          ofIceberg(MaintenanceKeys.MAINTENANCE),
          COMMIT_MODE);

  private SinkKeys() {}

  static <T> Key<T> ofIceberg(Key<T> key) {
    return key.onlyWhen(TYPE, REST, JDBC, GLUE);
  }
}
