package io.urutau.lake;

import java.net.URL;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** How Urutau writes Parquet, where a table's properties do not say otherwise. */
public final class ParquetSettings {
  private static final ClassLoader WITHOUT_HADOOP_FILES =
      new ClassLoader(ParquetSettings.class.getClassLoader()) {
        @Override
        public @Nullable URL getResource(String name) {
          return name.endsWith("-default.xml") || name.endsWith("-site.xml")
              ? null
              : super.getResource(name);
        }
      };

  private ParquetSettings() {}

  /**
   * Reads a Parquet file, or makes a builder of a writer. Each has a Hadoop configuration, which
   * takes its codecs and its XML files from the thread's class loader. Nothing in those files
   * applies here, and parsing them takes longer than writing a small file.
   */
  public static <T> T withoutHadoopFiles(Supplier<T> builder) {
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    thread.setContextClassLoader(WITHOUT_HADOOP_FILES);
    try {
      return builder.get();
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  /** A builder of a file's writer, with settings as {@link #of} gives them. */
  public static Parquet.WriteBuilder writer(
      OutputFile file, Schema schema, Map<String, String> settings, MetricsConfig metrics) {
    return withoutHadoopFiles(() -> Parquet.write(file))
        .schema(schema)
        .setAll(settings)
        .metricsConfig(metrics)
        .overwrite();
  }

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
    // Small rows say nothing of the next ones. This many are 16 MiB at most: see LargeColumns.
    int least =
        PropertyUtil.propertyAsInt(
            settings, TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, 0);
    settings.putIfAbsent(
        TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT,
        Integer.toString(Math.max(least, 128)));
    return settings;
  }
}
