package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.lake.LakeSettings;
import io.urutau.lake.ServiceTableOperations;
import io.urutau.lake.maintenance.TableFolders;
import io.urutau.logging.Log;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.ScratchTables.TriedFeature;
import io.urutau.sink.SinkCodes;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.LocationUtil;

/**
 * The scratch tables of {@code urutau check} in an Iceberg catalog, and the features that only this
 * sink needs.
 */
record IcebergScratchTables(LakeClient lake) implements ScratchTables {
  private static final Log LOG = Log.of(IcebergScratchTables.class);

  @Override
  public void drop(TableRoute scratch) {
    TableName name = scratch.target();
    lake.run(
        name,
        () ->
            lake.load(name)
                .ifPresent(
                    table -> {
                      lake.drop(name);
                      if (!ServiceTableOperations.isCleanedByOwner(table.operations())) {
                        deleteRemainingFiles(name, table);
                      }
                    }));
  }

  @Override
  public boolean mustCreate(TableRoute route) {
    return route.createIfNotExists()
        && lake.read(route.target(), () -> lake.load(route.target())).isEmpty();
  }

  @Override
  public Optional<String> recordNamespace() {
    return Optional.of(lake.settings().namespace());
  }

  @Override
  public String creationAdvice() {
    return "choose another sink.namespace"
        + (lake.settings().formatVersion() > 2
            ? ", or set sink.formatVersion to 2 if the catalog lacks format 3"
            : "");
  }

  @Override
  public List<TriedFeature> ownFeatures(TableRoute scratch, List<TableRoute> routes) {
    TableName name = scratch.target();
    LakeSettings settings = lake.settings();
    List<TriedFeature> features = new ArrayList<>();
    features.add(
        onTable(
            name,
            "keep format version " + settings.formatVersion(),
            "set sink.formatVersion to the version that the catalog gives",
            this::checkFormatVersion));
    if (settings.consistentTags() != null) {
      features.add(
          new TriedFeature(
              "add and remove a tag",
              "remove sink.consistentTags",
              () -> IcebergTags.tryOut(lake, name)));
    }
    if (lake.read(name, () -> lake.load(name))
        .filter(table -> ServiceTableOperations.isCleanedByOwner(table.operations()))
        .isEmpty()) {
      List<MaintenanceTask> tasks =
          routes.stream().flatMap(route -> route.policies().maintenance().stream()).toList();
      if (tasks.stream().anyMatch(MaintenanceTask.OrphanCleanup.class::isInstance)) {
        features.add(
            onTable(
                name,
                "list files",
                "leave orphanCleanup out of sink.maintenance",
                table -> checkListing(name, table)));
      }
      if (tasks.stream().anyMatch(task -> !(task instanceof MaintenanceTask.Compaction))) {
        features.add(
            onTable(
                name,
                "delete files",
                "write a sink.maintenance without snapshotExpiry and orphanCleanup, and let the storage's owner remove unused files",
                IcebergScratchTables::checkDeleting));
      }
    }
    return features;
  }

  private TriedFeature onTable(
      TableName name, String action, String advice, Consumer<BaseTable> attempt) {
    return new TriedFeature(
        action,
        advice,
        () ->
            lake.run(
                name,
                () ->
                    attempt.accept(
                        lake.load(name).orElseThrow(() -> SinkCodes.MOVED.error(name)))));
  }

  private void checkFormatVersion(BaseTable table) {
    int found = table.operations().current().formatVersion();
    if (found != lake.settings().formatVersion()) {
      throw SinkCodes.NOT_CARRIED_OUT.error("the new table has format version " + found);
    }
  }

  private static void checkListing(TableName name, BaseTable table) {
    if (files(name, table).isEmpty()) {
      throw SinkCodes.NOT_CARRIED_OUT.error("the listing of " + table.location() + " is empty");
    }
  }

  private static void checkDeleting(BaseTable table) {
    String file = table.operations().metadataFileLocation("unused-" + UUID.randomUUID());
    try (OutputStream out = table.io().newOutputFile(file).create()) {
      out.write(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    table.io().deleteFile(file);
    if (isReadable(table, file)) {
      throw SinkCodes.NOT_CARRIED_OUT.error(file + " still exists after it was deleted");
    }
  }

  /**
   * Dropping leaves the files that no snapshot uses, and empty folders. A folder is swept only if
   * it is named after the scratch table.
   */
  private static void deleteRemainingFiles(TableName name, BaseTable table) {
    String folder = LocationUtil.stripTrailingSlash(table.location());
    if (folder.substring(folder.lastIndexOf('/') + 1).contains(name.name())) {
      try {
        if (folder.matches("(file:)?/.*")) {
          try (Stream<Path> paths = Files.walk(Path.of(folder.replaceFirst("^file:", "")))) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
              Files.delete(path);
            }
          }
        } else {
          files(name, table).forEach(table.io()::deleteFile);
        }
      } catch (IOException | RuntimeException e) {
        LOG.debug("Sweeping the folder of {} failed with {}", name, e.getClass().getName());
      }
    }
    Snapshot last = table.currentSnapshot();
    if (last != null && isReadable(table, last.manifestListLocation())) {
      throw SinkCodes.NOT_CARRIED_OUT.error("the table's files are still in " + folder);
    }
  }

  /** To an account that may not list, S3 answers "forbidden" for a missing file. */
  private static boolean isReadable(BaseTable table, String file) {
    try {
      return table.io().newInputFile(file).exists();
    } catch (RuntimeException e) {
      return false;
    }
  }

  private static List<String> files(TableName name, BaseTable table) {
    List<String> files = new ArrayList<>();
    TableFolders.list(
        name,
        table.io(),
        LocationUtil.stripTrailingSlash(table.location()) + "/",
        file -> files.add(file.location()));
    return files;
  }
}
