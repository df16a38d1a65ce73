package io.urutau.source.mysql.table;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** MySQL's column types, grouped by how their values are read. */
public enum Family {
  INTEGER("tinyint", "smallint", "mediumint", "int", "bigint"),
  YEAR("year"),
  BIT("bit"),
  FLOAT("float"),
  DOUBLE("double"),
  DECIMAL("decimal"),
  DATE("date"),
  TIME("time"),
  DATETIME("datetime"),
  TIMESTAMP("timestamp"),
  TEXT("char", "varchar", "tinytext", "text", "mediumtext", "longtext"),
  BYTES("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"),
  ENUM("enum"),
  SET("set"),
  JSON("json"),
  VECTOR("vector"),
  SPATIAL(
      "geometry",
      "point",
      "linestring",
      "polygon",
      "multipoint",
      "multilinestring",
      "multipolygon",
      "geomcollection",
      "geometrycollection");

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> dataTypes;

  Family(String... dataTypes) {
    this.dataTypes = List.of(dataTypes);
  }

  public boolean floating() {
    return this == FLOAT || this == DOUBLE;
  }

  public static Optional<Family> of(String dataType) {
    return Arrays.stream(values()).filter(family -> family.dataTypes.contains(dataType)).findAny();
  }
}
