package io.urutau.sink.iceberg.spec;

import io.urutau.config.ListType;
import io.urutau.config.MapType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.plan.Secret;
import java.util.List;
import java.util.Map;

/** The spec keys under {@code sink} that only the Iceberg sink has. */
final class IcebergKeys {

  static final SpecKey<String> WAREHOUSE =
      SpecKey.of(
          "warehouse", ScalarTypes.TEXT, "where tables are stored, or its name in a REST catalog");

  static final SpecKey<String> LOCATION =
      SpecKey.of(
          "location",
          ScalarTypes.TEXT,
          "the folder under which new tables are stored, for a catalog that does not choose one");

  static final SpecKey<String> CLIENT_ID =
      SpecKey.of("clientId", ScalarTypes.TEXT, "the OAuth2 client")
          .orVariable("URUTAU_SINK_CLIENT_ID");

  static final SpecKey<Secret> CLIENT_SECRET =
      SpecKey.of("clientSecret", ScalarTypes.SECRET, "the secret of the OAuth2 client")
          .orVariable("URUTAU_SINK_CLIENT_SECRET");

  static final SpecKey<String> SCOPE =
      SpecKey.of("scope", ScalarTypes.TEXT, "the OAuth2 scope").orVariable("URUTAU_SINK_SCOPE");

  static final SpecKey<Map<String, Secret>> PROPERTIES =
      SpecKey.of(
          "properties",
          new MapType<>(ScalarTypes.SECRET),
          "settings of the catalog and its FileIO");

  static final SpecKey<Map<String, String>> TABLE_PROPERTIES =
      SpecKey.of("tableProperties", new MapType<>(ScalarTypes.TEXT), "properties of new tables");

  static final SpecKey<Long> FORMAT_VERSION =
      SpecKey.of(
          "formatVersion",
          ScalarTypes.number(2, 3),
          "the Iceberg format of new tables, by default 2, or 3 if one of the readers needs that");
  static final SpecKey<List<QueryEngine>> READERS =
      SpecKey.of(
          "readers",
          new ListType<>(ScalarTypes.choice(List.of(QueryEngine.values()))),
          "the engines that must read the tables, by default spark, trino, pyiceberg and clickhouse");

  /** Below this, a table's schemas and properties would leave no room for snapshots. */
  static final long LEAST_METADATA_SIZE = 32 << 10;

  static final SpecKey<Long> MAX_METADATA_SIZE =
      SpecKey.of(
          "maxMetadataSize",
          ScalarTypes.SIZE,
          "the size under which a table's metadata is kept by thinning its snapshots, by default 4Mi, or less where the catalog needs that");

  private IcebergKeys() {}
}
