package io.urutau.sink.iceberg.files;

import io.urutau.lake.DataFileNames;
import io.urutau.lake.ParquetSettings;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.plan.TableRoute;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;

/**
 * Everything that a writer needs to turn rows into a table's data files: fields, partition spec,
 * storage and Parquet settings.
 *
 * @param namePrefix starts each file's name, to tell a person who lists the folder what the file
 *     holds
 * @param targetSize the size at which a file is closed, in bytes
 * @param poolsSmallPartitions whether rows that are spread thinly over many partitions go into one
 *     unpartitioned file. Set it only for a table with compaction, which moves those rows into
 *     their partitions
 */
public record DataFileLayout(
    ColumnFieldMapping fields,
    PartitionSpec spec,
    FileIO io,
    LocationProvider locations,
    Map<String, String> settings,
    MetricsConfig metrics,
    String namePrefix,
    long targetSize,
    boolean poolsSmallPartitions) {

  /**
   * Returns the layout for files of rows.
   *
   * @param storage the table as it is now, which supplies the storage and the properties
   * @param evolved the table with the columns and the partitioning that the files are written for
   */
  public static DataFileLayout of(
      Table storage, Table evolved, ColumnFieldMapping fields, long targetSize) {
    return new DataFileLayout(
        fields,
        evolved.spec(),
        storage.io(),
        storage.locationProvider(),
        ParquetSettings.of(storage.properties()),
        MetricsConfig.forTable(evolved),
        "rows",
        targetSize,
        false);
  }

  /** Returns the layout for changes from the log. Unlike a copy's chunks, they may be pooled. */
  public DataFileLayout forChanges(TableRoute route) {
    // A pooled file needs a spec without partition fields, beside the table's own.
    boolean pools =
        route.policies().compaction().isPresent()
            && route.policies().readers().allows(TableFeature.SECOND_PARTITION_SPEC);
    return new DataFileLayout(
        fields, spec, io, locations, settings, metrics, namePrefix, targetSize, pools);
  }

  /** Returns the layout for one unpartitioned file that has only the key's columns. */
  public DataFileLayout keys() {
    return new DataFileLayout(
        fields.key(),
        PartitionSpec.unpartitioned(),
        io,
        locations,
        settings,
        metrics,
        "keys",
        Long.MAX_VALUE,
        false);
  }

  /** Returns the layout for pooled files, which hold rows of any partitions. */
  DataFileLayout unpartitioned() {
    return new DataFileLayout(
        fields,
        PartitionSpec.unpartitioned(),
        io,
        locations,
        settings,
        metrics,
        namePrefix,
        targetSize,
        false);
  }

  /**
   * Creates a file. Its path contains no partition values: manifests store those, and there no
   * value needs escaping.
   */
  OutputFile newFile() {
    return io.newOutputFile(
        locations.newDataLocation(DataFileNames.newName(namePrefix, FileFormat.PARQUET)));
  }
}
