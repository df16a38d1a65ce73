package io.urutau.sink.iceberg.files;

import io.urutau.lake.ParquetSettings;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;

/**
 * All that decides how rows become files of a table.
 *
 * @param prefix begins the name of each file
 * @param targetSize in bytes
 */
public record Layout(
    Fields fields,
    PartitionSpec spec,
    FileIO io,
    LocationProvider locations,
    Map<String, String> settings,
    MetricsConfig metrics,
    String prefix,
    long targetSize) {

  public static Layout of(
      Table table, Fields fields, PartitionSpec spec, String prefix, long targetSize) {
    return new Layout(
        fields,
        spec,
        table.io(),
        table.locationProvider(),
        ParquetSettings.of(table.properties()),
        MetricsConfig.forTable(table),
        prefix,
        targetSize);
  }

  /** Holds no partition value: manifests have those, and any value is safe there. */
  OutputFile newFile() {
    return io.newOutputFile(
        locations.newDataLocation(FileFormat.PARQUET.addExtension(prefix + UUID.randomUUID())));
  }
}
