package io.urutau.sink.iceberg.files;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.Values;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Gathers rows by partition, spilling to local disk, so that one Parquet file is open at a time and
 * each partition gets as few files as its size allows.
 */
public final class PartitionSorter implements AutoCloseable {
  private static final int MAX_HELD_BYTES = 16 << 20;

  private final Layout layout;
  private final Path scratch;
  private final List<Function<Row, @Nullable Object>> transforms = new ArrayList<>();
  private final Map<List<@Nullable Object>, Gathered> partitions = new LinkedHashMap<>();
  private @Nullable ScratchFile spill;
  private long heldBytes;

  public PartitionSorter(Layout layout, Path scratch) {
    this.layout = layout;
    this.scratch = scratch;
    Schema stored = layout.fields().stored();
    for (var field : layout.spec().fields()) {
      Types.NestedField source = stored.findField(field.sourceId());
      if (source == null) {
        transforms.add(row -> null);
        continue;
      }
      int column = stored.columns().indexOf(source);
      ColumnType type = layout.fields().type(column);
      @SuppressWarnings("unchecked") // The source's type is that of the values below.
      Function<Object, Object> transform =
          (Function<Object, Object>) field.transform().bind(source.type());
      transforms.add(
          row -> row.isNull(column) ? null : transform.apply(valueOf(row, column, type)));
    }
  }

  public void add(Row row) {
    List<@Nullable Object> values = new ArrayList<>(transforms.size());
    for (Function<Row, @Nullable Object> transform : transforms) {
      values.add(transform.apply(row));
    }
    partitions.computeIfAbsent(values, unused -> new Gathered()).held.add(row);
    heldBytes += row.length();
    if (heldBytes > MAX_HELD_BYTES) {
      spill();
    }
  }

  /** Writes every row that was added. */
  public void drainTo(RollingFiles files) {
    GenericRecord template = GenericRecord.create(layout.spec().partitionType());
    partitions.forEach(
        (values, rows) -> {
          StructLike partition = template.copy();
          for (int i = 0; i < values.size(); i++) {
            partition.set(i, values.get(i));
          }
          files.startPartition(partition);
          for (Run run : rows.spilled) {
            new RowBatch(Objects.requireNonNull(spill).read(run.offset(), run.length()), run.rows())
                .forEach(files::write);
          }
          rows.held.forEach(files::write);
        });
    partitions.clear();
  }

  @Override
  public void close() {
    if (spill != null) {
      spill.close();
      spill = null;
    }
  }

  private void spill() {
    if (spill == null) {
      spill = new ScratchFile(scratch);
    }
    for (Gathered rows : partitions.values()) {
      RowBatch held = rows.held;
      if (held.rows() > 0) {
        rows.spilled.add(
            new Run(spill.append(held.array(), held.length()), held.length(), held.rows()));
        rows.held = new RowBatch();
      }
    }
    heldBytes = 0;
  }

  /** In the form that Iceberg's transforms take. */
  private static Object valueOf(Row row, int column, ColumnType type) {
    return switch (type.kind()) {
      case DATE -> Integer.valueOf((int) row.longAt(column));
      case TIME, TIMESTAMP, TIMESTAMPTZ -> Long.valueOf(row.longAt(column));
      default -> Objects.requireNonNull(Values.at(row, column, type));
    };
  }

  private record Run(long offset, int length, int rows) {}

  private static final class Gathered {
    private final List<Run> spilled = new ArrayList<>();
    private RowBatch held = new RowBatch();
  }
}
