package io.urutau.lake;

import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.TableProperties;

/** How Urutau writes Parquet, where a table's properties do not say otherwise. */
public final class ParquetSettings {
  private ParquetSettings() {}

  /** The properties to give a Parquet writer of the table. */
  public static Map<String, String> of(Map<String, String> tableProperties) {
    Map<String, String> settings = new HashMap<>(tableProperties);
    settings.putIfAbsent(TableProperties.PARQUET_COMPRESSION, "zstd");
    if ("zstd".equals(settings.get(TableProperties.PARQUET_COMPRESSION))) {
      settings.putIfAbsent(TableProperties.PARQUET_COMPRESSION_LEVEL, "1");
    }
    // A row group is held on the heap, and a few rows can be large enough to fill one.
    settings.putIfAbsent(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, Integer.toString(32 << 20));
    settings.putIfAbsent(TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, "4");
    return settings;
  }
}
