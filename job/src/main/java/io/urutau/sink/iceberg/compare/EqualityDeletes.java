package io.urutau.sink.iceberg.compare;

import io.urutau.lake.LakeCodes;
import io.urutau.lake.deletes.Equalities;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.iceberg.files.FieldTypes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.RowDecoder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PartitionMap;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the rows that equality deletes remove. One applies to older data files: those of its own
 * partition, or all if its spec has none.
 */
public final class EqualityDeletes {
  private static final int EVERYWHERE = -1;

  /** The bits of a filter that keeps most rows with no delete off the disk. */
  private static final int FILTER_BITS = 1 << 25;

  private final Table table;
  private final List<DeleteFile> deletes;
  private final List<LiveFile> data;
  private final List<ContentFile<?>> files = new ArrayList<>();
  private final int[] scopes;

  private EqualityDeletes(Table table, List<DeleteFile> all, Collection<LiveFile> live) {
    this.table = table;
    long newest = all.stream().mapToLong(DeleteFile::dataSequenceNumber).max().orElseThrow();
    data = live.stream().filter(file -> file.file().dataSequenceNumber() < newest).toList();
    long oldest =
        data.stream().mapToLong(file -> file.file().dataSequenceNumber()).min().orElse(newest);
    deletes = all.stream().filter(delete -> delete.dataSequenceNumber() > oldest).toList();
    files.addAll(deletes);
    data.forEach(file -> files.add(file.file()));
    PartitionMap<Integer> partitions = PartitionMap.create(table.specs());
    scopes = new int[files.size()];
    for (int i = 0; i < scopes.length; i++) {
      int number = i;
      ContentFile<?> file = files.get(number);
      scopes[number] =
          Objects.requireNonNull(table.specs().get(file.specId())).isUnpartitioned()
              ? EVERYWHERE
              : partitions.computeIfAbsent(file.specId(), file.partition(), () -> number);
    }
  }

  /** For one table, in bounded memory. */
  public static Equalities of(TableName name, Path scratch) {
    return (table, deletes, files) -> {
      Map<LiveFile, RoaringBitmap> killed = new HashMap<>();
      for (List<DeleteFile> alike :
          deletes.stream().collect(Collectors.groupingBy(DeleteFile::equalityFieldIds)).values()) {
        EqualityDeletes search = new EqualityDeletes(table, alike, files);
        if (!search.data.isEmpty()) {
          search.find(compared(name, table, alike.get(0)), scratch, killed);
        }
      }
      return killed;
    };
  }

  private void find(Fields compared, Path scratch, Map<LiveFile, RoaringBitmap> killed) {
    BitSet deleted = new BitSet();
    try (Meetings meetings = new Meetings(scratch)) {
      for (int i = 0; i < files.size(); i++) {
        int number = i;
        ContentFile<?> file = files.get(number);
        RowDecoder.read(
            table.io(),
            file,
            compared,
            number < deletes.size()
                ? RoaringBitmap.bitmapOfRange(0, file.recordCount())
                : data.get(number - deletes.size()).live(),
            (row, position) -> {
              int bit = (int) row.hash() & (FILTER_BITS - 1);
              if (number < deletes.size()) {
                deleted.set(bit);
              }
              if (deleted.get(bit)) {
                meetings.add(row.array(), row.start(), row.length(), number, position);
              }
            });
      }
      meetings.forEachShare(share -> apply(share, killed));
    }
  }

  /** The deletes come first. */
  private void apply(List<Meetings.Entry> share, Map<LiveFile, RoaringBitmap> killed) {
    Map<Deleted, Long> newest = new HashMap<>();
    for (Meetings.Entry entry : share) {
      long sequence = files.get(entry.file()).dataSequenceNumber();
      Deleted here = new Deleted(entry.bytes(), scopes[entry.file()]);
      if (entry.file() < deletes.size()) {
        newest.merge(here, sequence, Math::max);
      } else if (sequence < newest.getOrDefault(here, 0L)
          || sequence < newest.getOrDefault(new Deleted(entry.bytes(), EVERYWHERE), 0L)) {
        killed
            .computeIfAbsent(data.get(entry.file() - deletes.size()), unused -> new RoaringBitmap())
            .add(entry.position());
      }
    }
  }

  private static Fields compared(TableName name, Table table, DeleteFile delete) {
    List<Column> columns = new ArrayList<>();
    for (int id : delete.equalityFieldIds()) {
      Column column =
          Optional.ofNullable(table.schema().asStruct().field(id))
              .flatMap(
                  field ->
                      FieldTypes.columnType(field.type())
                          .map(type -> new Column(id, field.name(), type)))
              .orElseThrow(
                  () ->
                      LakeCodes.UNSUPPORTED_FILE.error(
                          delete.location(), "a file of deletes by a dropped or nested column"));
      columns.add(column);
    }
    return Fields.named(name, new TableSchema(columns, List.of()), table.schema());
  }

  private record Deleted(ByteBuffer values, int scope) {}
}
