package io.urutau.sink.iceberg.files;

import io.urutau.lake.FileNames;
import io.urutau.lake.ParquetSettings;
import java.util.Map;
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
 * @param kind is put in the name of each file, for whoever looks into the folder
 * @param targetSize in bytes
 */
public record Layout(
    Fields fields,
    PartitionSpec spec,
    FileIO io,
    LocationProvider locations,
    Map<String, String> settings,
    MetricsConfig metrics,
    String kind,
    long targetSize) {

  /**
   * For files of rows.
   *
   * @param storage the table as it is
   * @param shaped the table with the columns and the partitioning that the files are for
   */
  public static Layout of(Table storage, Table shaped, Fields fields, long targetSize) {
    return new Layout(
        fields,
        shaped.spec(),
        storage.io(),
        storage.locationProvider(),
        ParquetSettings.of(storage.properties()),
        MetricsConfig.forTable(shaped),
        "rows",
        targetSize);
  }

  /** For a file of the keys of such rows. */
  public Layout keys() {
    return new Layout(
        fields.key(),
        PartitionSpec.unpartitioned(),
        io,
        locations,
        settings,
        metrics,
        "keys",
        Long.MAX_VALUE);
  }

  /** For files of rows of any partitions. */
  public Layout unpartitioned() {
    return new Layout(
        fields, PartitionSpec.unpartitioned(), io, locations, settings, metrics, kind, targetSize);
  }

  /** Holds no partition value: manifests have those, and any value is safe there. */
  OutputFile newFile() {
    return io.newOutputFile(locations.newDataLocation(FileNames.next(kind, FileFormat.PARQUET)));
  }
}
