package io.urutau.sink.iceberg.spec;

import static io.urutau.plan.ReaderLimits.TableFeature.CAPITALS_IN_NAME;
import static io.urutau.plan.ReaderLimits.TableFeature.COLUMN_DEFAULTS;
import static io.urutau.plan.ReaderLimits.TableFeature.EQUALITY_DELETES;
import static io.urutau.plan.ReaderLimits.TableFeature.FORMAT_2_DELETES;
import static io.urutau.plan.ReaderLimits.TableFeature.FORMAT_3;
import static io.urutau.plan.ReaderLimits.TableFeature.SECOND_PARTITION_SPEC;
import static io.urutau.plan.ReaderLimits.TableFeature.TAGS;
import static io.urutau.plan.ReaderLimits.TableFeature.TIME_TYPE;
import static io.urutau.plan.ReaderLimits.TableFeature.UUID_TYPE;

import io.urutau.plan.ReaderLimits.TableFeature;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The values of {@code sink.readers}, each with what it cannot read. The first four were tried. The
 * limits of the others come from their documentation.
 */
enum QueryEngine {
  SPARK(TIME_TYPE),
  TRINO(FORMAT_3),
  PYICEBERG(EQUALITY_DELETES),
  CLICKHOUSE(FORMAT_3),
  ATHENA(FORMAT_3, TIME_TYPE, UUID_TYPE, CAPITALS_IN_NAME),
  SNOWFLAKE(EQUALITY_DELETES),
  DATABRICKS(
      FORMAT_2_DELETES,
      EQUALITY_DELETES,
      COLUMN_DEFAULTS,
      TIME_TYPE,
      UUID_TYPE,
      SECOND_PARTITION_SPEC,
      TAGS),
  BIGQUERY(COLUMN_DEFAULTS);

  /** The engines that read a table with default settings. */
  static final List<QueryEngine> DEFAULT = List.of(SPARK, TRINO, PYICEBERG, CLICKHOUSE);

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
  private final Set<TableFeature> lacks;

  QueryEngine(TableFeature... lacks) {
    this.lacks = Set.of(lacks);
  }

  /** Returns, for each feature that one of the engines lacks, the first engine that does. */
  static Map<TableFeature, String> lackedBy(List<QueryEngine> engines) {
    Map<TableFeature, String> lacking = new EnumMap<>(TableFeature.class);
    for (QueryEngine engine : engines) {
      engine.lacks.forEach(
          feature -> lacking.putIfAbsent(feature, engine.name().toLowerCase(Locale.ROOT)));
    }
    return lacking;
  }
}
