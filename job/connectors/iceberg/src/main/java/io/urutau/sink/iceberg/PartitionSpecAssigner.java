package io.urutau.sink.iceberg;

import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import io.urutau.sink.iceberg.files.ParquetRowDecoder;
import io.urutau.sink.iceberg.files.RowPartitioner;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Assigns each written file to one of the table's partition specs.
 *
 * <p>A copy may be partitioned by a spec that the table can get only when the copy is published.
 * Until then, the copy's files are listed as unpartitioned.
 */
final class PartitionSpecAssigner {
  private PartitionSpecAssigner() {}

  /**
   * Returns the files, listed under specs that the draft has. Each file was either written with the
   * spec {@code written}, or pooled without a partition.
   */
  static List<LiveDataFile> assign(
      StagedTableOperations draft, PartitionSpec written, List<DataFile> files) {
    Map<Boolean, List<DataFile>> pooled =
        files.stream().collect(Collectors.partitioningBy(file -> file.partition().size() == 0));
    return Stream.concat(
            assignToSpec(draft, written, pooled.getOrDefault(false, List.of())).stream(),
            assignToSpec(draft, PartitionSpec.unpartitioned(), pooled.getOrDefault(true, List.of()))
                .stream())
        .toList();
  }

  /** Returns the draft's spec without partition fields, and adds one if there is none. */
  static PartitionSpec unpartitioned(StagedTableOperations draft) {
    if (find(draft, PartitionSpec.unpartitioned()).isEmpty()) {
      draft.edit(metadata -> metadata.addPartitionSpec(PartitionSpec.unpartitioned()));
    }
    return find(draft, PartitionSpec.unpartitioned()).orElseThrow();
  }

  private static List<LiveDataFile> assignToSpec(
      StagedTableOperations draft, PartitionSpec written, List<DataFile> files) {
    if (files.isEmpty()) {
      return List.of();
    }
    PartitionSpec spec = find(draft, written).orElseGet(() -> unpartitioned(draft));
    return files.stream()
        .map(file -> new LiveDataFile(withPartition(file, spec, values(file, spec))))
        .toList();
  }

  /**
   * Lists a staged file under one of the draft's specs. An unpartitioned file gets its partition in
   * the layout's spec, if all of its rows belong to the same one.
   */
  static LiveDataFile publish(
      StagedTableOperations draft,
      DataFileLayout layout,
      Map<Integer, PartitionSpec> stagedSpecs,
      LiveDataFile file) {
    PartitionSpec staged = Objects.requireNonNull(stagedSpecs.get(file.file().specId()));
    PartitionSpec spec = layout.spec();
    if (spec.isPartitioned() && staged.isUnpartitioned()) {
      ColumnFieldMapping sources =
          layout.fields().select(RowPartitioner.sources(layout.fields(), spec));
      RowPartitioner partitioner = new RowPartitioner(sources, spec);
      Set<List<@Nullable Object>> seen = new HashSet<>();
      ParquetRowDecoder.readAll(
          layout.io(),
          file.file(),
          sources,
          row -> {
            if (seen.size() < 2) {
              seen.add(partitioner.of(row));
            }
          });
      if (seen.size() == 1) {
        return file.withEntry(withPartition(file.file(), spec, seen.iterator().next()));
      }
    }
    return file.withEntry(assignToSpec(draft, staged, List.of(file.file())).get(0).file());
  }

  private static Optional<PartitionSpec> find(StagedTableOperations draft, PartitionSpec written) {
    return Stream.concat(Stream.of(draft.current().spec()), draft.current().specs().stream())
        .filter(spec -> isCompatible(spec, written))
        .findFirst();
  }

  private static boolean isCompatible(PartitionSpec spec, PartitionSpec written) {
    boolean compatible = spec.fields().size() == written.fields().size();
    for (int i = 0; compatible && i < spec.fields().size(); i++) {
      var field = spec.fields().get(i);
      var other = written.fields().get(i);
      compatible =
          field.sourceId() == other.sourceId()
              && field.transform().toString().equals(other.transform().toString())
              && TypeUtil.isPromotionAllowed(type(written, i), type(spec, i).asPrimitiveType());
    }
    return compatible;
  }

  /**
   * Returns the file's partition values in the spec's types. A source column may have been widened
   * since the file was written.
   */
  private static List<@Nullable Object> values(DataFile file, PartitionSpec spec) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      Object value = file.partition().get(i, Object.class);
      if (value instanceof Integer narrow && type(spec, i).equals(Types.LongType.get())) {
        value = narrow.longValue();
      } else if (value instanceof Float narrow && type(spec, i).equals(Types.DoubleType.get())) {
        value = narrow.doubleValue();
      }
      values.add(value);
    }
    return values;
  }

  private static Type type(PartitionSpec spec, int field) {
    return spec.partitionType().fields().get(field).type();
  }

  private static DataFile withPartition(
      DataFile file, PartitionSpec spec, List<@Nullable Object> values) {
    return DataFiles.builder(spec)
        .withPath(file.location())
        .withFormat(file.format())
        .withFileSizeInBytes(file.fileSizeInBytes())
        .withSplitOffsets(file.splitOffsets())
        .withPartition(RowPartitioner.struct(spec, values))
        .withMetrics(metrics(file))
        .build();
  }

  static Metrics metrics(DataFile file) {
    return new Metrics(
        file.recordCount(),
        file.columnSizes(),
        file.valueCounts(),
        file.nullValueCounts(),
        file.nanValueCounts(),
        file.lowerBounds(),
        file.upperBounds());
  }
}
