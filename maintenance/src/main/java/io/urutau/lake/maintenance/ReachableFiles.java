package io.urutau.lake.maintenance;

import io.urutau.lake.InterruptCheck;
import io.urutau.lake.ManifestLists;
import io.urutau.lake.ParallelFileTasks;
import io.urutau.lake.StagedTableOperations;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/**
 * Lists the files that snapshots use, and reads no manifest twice. Files are compared by name
 * alone, because names are unique, while one path can be spelled in many ways.
 */
final class ReachableFiles {
  private static final List<String> PATH_ONLY = List.of(DataFile.FILE_PATH.name());

  private final Set<String> manifestsRead = new HashSet<>();

  static String name(String location) {
    return location.substring(location.lastIndexOf('/') + 1);
  }

  /**
   * Passes the location of each file that the snapshots use to {@code files}. Manifests that an
   * earlier call has read are skipped.
   *
   * @throws NotFoundException if a snapshot that was in the table has expired meanwhile, or is
   *     damaged
   */
  void walk(StagedTableOperations table, List<SnapshotFiles> snapshots, Consumer<String> files) {
    InterruptCheck.check();
    walk(
        table,
        snapshots.stream().map(SnapshotFiles::manifestList).filter(Objects::nonNull).toList(),
        true,
        files);
    walk(
        table,
        snapshots.stream().flatMap(snapshot -> snapshot.otherLists().stream()).distinct().toList(),
        false,
        files);
  }

  private void walk(
      StagedTableOperations table, List<String> lists, boolean required, Consumer<String> files) {
    Map<String, ManifestFile> unread = new LinkedHashMap<>();
    ParallelFileTasks.map(lists, list -> read(required, () -> manifests(table, list)))
        .forEach(
            found ->
                found
                    .orElse(List.of())
                    .forEach(manifest -> unread.put(name(manifest.path()), manifest)));
    unread.keySet().removeIf(manifestsRead::contains);
    for (List<ManifestFile> batch : Iterables.partition(unread.values(), 16)) {
      List<Optional<List<String>>> contents =
          ParallelFileTasks.map(batch, manifest -> read(required, () -> contents(table, manifest)));
      contents.stream().flatMap(Optional::stream).forEach(list -> list.forEach(files));
      for (int i = 0; i < batch.size(); i++) {
        files.accept(batch.get(i).path());
        if (contents.get(i).isPresent()) {
          manifestsRead.add(name(batch.get(i).path()));
        }
      }
    }
    lists.forEach(files);
  }

  private static <T> Optional<T> read(boolean required, Supplier<T> file) {
    try {
      return Optional.of(file.get());
    } catch (NotFoundException e) {
      if (required) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** Returns the locations of the table's statistics files. */
  static List<String> statistics(TableMetadata table) {
    return Stream.concat(
            table.statisticsFiles().stream().map(StatisticsFile::path),
            table.partitionStatisticsFiles().stream().map(PartitionStatisticsFile::path))
        .toList();
  }

  private static List<ManifestFile> manifests(StagedTableOperations table, String list) {
    return ManifestLists.asSnapshot(table.current(), 0, 0, list).allManifests(table.io());
  }

  private static List<String> contents(StagedTableOperations table, ManifestFile manifest) {
    List<String> locations = new ArrayList<>();
    if (!manifest.hasAddedFiles() && !manifest.hasExistingFiles()) {
      return locations;
    }
    // A staged manifest can have a spec that the table lacks. Paths can be read with any spec.
    Map<Integer, PartitionSpec> specs =
        Map.of(
            manifest.partitionSpecId(),
            table
                .current()
                .specsById()
                .getOrDefault(manifest.partitionSpecId(), PartitionSpec.unpartitioned()));
    try (ManifestReader<? extends ContentFile<?>> entries =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, table.io(), specs)
            : ManifestFiles.readDeleteManifest(manifest, table.io(), specs)) {
      entries.select(PATH_ONLY).forEach(file -> locations.add(file.location()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return locations;
  }
}
