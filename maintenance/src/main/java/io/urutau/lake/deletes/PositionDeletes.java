package io.urutau.lake.deletes;

import io.urutau.lake.LakeCodes;
import io.urutau.lake.ParquetSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.PartitionMap;
import org.roaringbitmap.RoaringBitmap;

/** Reads and writes position delete files and deletion vectors. */
public final class PositionDeletes {
  private static final int FIRST_FORMAT_WITH_VECTORS = 3;

  private PositionDeletes() {}

  /** Whether a new delete of a data file holds its earlier ones too, and so takes their place. */
  public static boolean usesVectors(Table table) {
    return TableUtil.formatVersion(table) >= FIRST_FORMAT_WITH_VECTORS;
  }

  /**
   * Writes deletes for the positions: in format 2 one file for each partition, and in format 3 one
   * vector for each data file, with the rows that were dead before.
   */
  public static List<DeleteFile> write(Table table, Map<LiveFile, RoaringBitmap> positions) {
    try {
      return usesVectors(table) ? writeVectors(table, positions) : writeFiles(table, positions);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Gives the location of the data file and the position of each row that is deleted. */
  static void read(FileIO io, DeleteFile delete, ObjLongConsumer<String> rows) throws IOException {
    InputFile file = io.newInputFile(delete);
    if (ContentFileUtil.isDV(delete)) {
      byte[] vector = new byte[Math.toIntExact(delete.contentSizeInBytes())];
      try (SeekableInputStream stream = file.newStream()) {
        stream.seek(delete.contentOffset());
        IOUtil.readFully(stream, vector, 0, vector.length);
      }
      PositionDeleteIndex.deserialize(vector, delete)
          .forEach(position -> rows.accept(delete.referencedDataFile(), position));
      return;
    }
    if (delete.format() != FileFormat.PARQUET) {
      throw LakeCodes.UNSUPPORTED_FILE.error(delete.location(), delete.format());
    }
    try (CloseableIterable<StructLike> entries =
        Parquet.read(file)
            .project(DeleteSchemaUtil.pathPosSchema())
            .createReaderFunc(InternalReader.readerFunction())
            .reuseContainers()
            .build()) {
      entries.forEach(entry -> rows.accept(entry.get(0, String.class), entry.get(1, Long.class)));
    }
  }

  private static List<DeleteFile> writeVectors(Table table, Map<LiveFile, RoaringBitmap> positions)
      throws IOException {
    Supplier<OutputFile> output = () -> newFile(table, FileFormat.PUFFIN);
    BaseDVFileWriter writer = new BaseDVFileWriter(output, location -> PositionDeleteIndex.empty());
    try (writer) {
      positions.forEach(
          (target, fresh) -> {
            DataFile file = target.file();
            PartitionSpec spec = table.specs().get(file.specId());
            for (int position : RoaringBitmap.or(target.dead(), fresh)) {
              writer.delete(file.location(), position, spec, file.partition());
            }
          });
    }
    return writer.result().deleteFiles();
  }

  private static List<DeleteFile> writeFiles(Table table, Map<LiveFile, RoaringBitmap> positions)
      throws IOException {
    PartitionMap<Map<String, RoaringBitmap>> partitions = PartitionMap.create(table.specs());
    positions.forEach(
        (target, fresh) ->
            partitions
                .computeIfAbsent(target.file().specId(), target.file().partition(), TreeMap::new)
                .put(target.file().location(), fresh));
    List<DeleteFile> written = new ArrayList<>();
    PositionDelete<Void> delete = PositionDelete.create();
    for (var partition : partitions.entrySet()) {
      PositionDeleteWriter<Void> writer =
          ParquetSettings.withoutHadoopFiles(
                  () -> Parquet.writeDeletes(newFile(table, FileFormat.PARQUET)))
              .setAll(ParquetSettings.of(table.properties()))
              .metricsConfig(MetricsConfig.forPositionDelete())
              .withSpec(table.specs().get(partition.getKey().first()))
              .withPartition(partition.getKey().second())
              .overwrite()
              .buildPositionWriter();
      try (writer) {
        partition
            .getValue()
            .forEach(
                (location, fresh) -> {
                  for (int position : fresh) {
                    writer.write(delete.set(location, position));
                  }
                });
      }
      written.add(writer.toDeleteFile());
    }
    return written;
  }

  private static OutputFile newFile(Table table, FileFormat format) {
    String name = format.addExtension("deletes-" + UUID.randomUUID());
    return table.io().newOutputFile(table.locationProvider().newDataLocation(name));
  }
}
