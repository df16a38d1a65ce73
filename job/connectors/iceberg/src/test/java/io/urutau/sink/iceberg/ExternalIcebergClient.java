package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DeleteFileSet;

/** Another tool that reads and maintains the same tables, with Iceberg's own reader and writer. */
final class ExternalIcebergClient implements AutoCloseable {
  final LakeClient lake;

  private final TableName target;

  ExternalIcebergClient(SinkPlan plan) {
    this(plan, IcebergTestPlans.TARGET);
  }

  ExternalIcebergClient(SinkPlan plan, TableName target) {
    this.target = target;

    lake = new LakeClient(IcebergTestPlans.settings(plan));
  }

  BaseTable table() {
    return lake.load(target).orElseThrow();
  }

  List<List<Object>> rows() {
    return rows(table());
  }

  static List<List<Object>> rows(Table table) {
    return rows(IcebergGenerics.read(table));
  }

  static List<List<Object>> rows(IcebergGenerics.ScanBuilder scan) {
    // The reader appends the position to the rows of a file that has deletes.
    return records(scan).stream()
        .map(
            record ->
                IntStream.range(0, record.size() - (record.getField("_pos") == null ? 0 : 1))
                    .mapToObj(record::get)
                    .toList())
        .toList();
  }

  static List<FileScanTask> tasks(Table table) {
    return all(table.newScan().includeColumnStats().planFiles());
  }

  /** Rewrites all live rows into new files, in another order. */
  void compact() {
    if (!tasks(table()).isEmpty()) {
      prepareCompaction().commit();
    }
  }

  RewriteFiles prepareCompaction() {
    Table table = table();
    List<FileScanTask> tasks = tasks(table);
    Snapshot start = table.currentSnapshot();
    RewriteFiles rewrite =
        table
            .newRewrite()
            .validateFromSnapshot(start.snapshotId())
            .dataSequenceNumber(start.sequenceNumber());
    DeleteFileSet deletes = DeleteFileSet.create();
    for (FileScanTask task : tasks) {
      rewrite.deleteFile(task.file());
      deletes.addAll(task.deletes());
    }
    deletes.forEach(rewrite::deleteFile);
    List<Record> records = records(IcebergGenerics.read(table));
    Collections.reverse(records);
    write(table, records).forEach(rewrite::addFile);
    return rewrite;
  }

  void expire() {
    table().expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
  }

  void append(long id, String text) {
    Table table = table();
    AppendFiles append = table.newAppend();
    write(table, List.of(GenericRecord.create(table.schema()).copy("id", id, "text", text)))
        .forEach(append::appendFile);
    append.commit();
  }

  /** Adds rows and deletes earlier ones by id in one snapshot, all within one text's partition. */
  void upsert(String text, List<Long> deleted, List<Long> added) {
    Table table = table();
    Record template = GenericRecord.create(table.schema()).copy("text", text);
    PartitionKey partition = new PartitionKey(table.spec(), table.schema());
    partition.partition(template);
    Schema key = table.schema().select("id");
    RowDelta delta = table.newRowDelta();
    try {
      EqualityDeleteWriter<Record> writer =
          Parquet.writeDeletes(newFile(table))
              .forTable(table)
              .rowSchema(key)
              .withPartition(partition)
              .equalityFieldIds(key.findField("id").fieldId())
              .createWriterFunc(GenericParquetWriter::create)
              .buildEqualityWriter();
      try (writer) {
        deleted.forEach(id -> writer.write(GenericRecord.create(key).copy("id", id)));
      }
      delta.addDeletes(writer.toDeleteFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    write(table, added.stream().map(id -> template.copy("id", id)).toList())
        .forEach(delta::addRows);
    delta.commit();
  }

  List<String> columns() {
    return table().schema().columns().stream().map(Types.NestedField::name).toList();
  }

  @Override
  public void close() {
    lake.close();
  }

  private static List<DataFile> write(Table table, List<Record> records) {
    Map<PartitionKey, List<Record>> partitions = new HashMap<>();
    for (Record record : records) {
      PartitionKey key = new PartitionKey(table.spec(), table.schema());
      key.partition(new InternalRecordWrapper(table.schema().asStruct()).wrap(record));
      partitions.computeIfAbsent(key, unused -> new ArrayList<>()).add(record);
    }
    List<DataFile> files = new ArrayList<>();
    partitions.forEach(
        (key, rows) -> {
          OutputFile file = newFile(table);
          try {
            DataWriter<Record> writer =
                Parquet.writeData(file)
                    .forTable(table)
                    .withPartition(key)
                    .createWriterFunc(GenericParquetWriter::create)
                    .build();
            try (writer) {
              rows.forEach(writer::write);
            }
            files.add(writer.toDataFile());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    return files;
  }

  private static OutputFile newFile(Table table) {
    return table
        .io()
        .newOutputFile(table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet"));
  }

  private static List<Record> records(IcebergGenerics.ScanBuilder scan) {
    return all(scan.build());
  }

  private static <T> List<T> all(CloseableIterable<T> items) {
    List<T> all = new ArrayList<>();
    try (items) {
      items.forEach(all::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return all;
  }
}
