package io.urutau.lake.maintenance;

import io.urutau.lake.StagedTableOperations;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.RewriteManifests;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * Rewrites manifests to drop the entries of removed data files. Such an entry keeps the minimum and
 * maximum of each column, which can be values of an erased row. Commits drop most of these entries
 * when they merge manifests, and this class drops the rest.
 */
final class DeletedManifestEntryPurger {
  private static final Duration MAX_DELAY = Duration.ofHours(1);

  private final Duration delay;

  DeletedManifestEntryPurger(Duration purgeAfter) {
    delay = Collections.min(List.of(purgeAfter, MAX_DELAY));
  }

  /** Returns the earliest time at which one of the table's manifests must be rewritten. */
  Instant nextDueTime(Table table) {
    return table.currentSnapshot().dataManifests(table.io()).stream()
        .map(manifest -> dueTime(table, manifest))
        .min(Instant::compareTo)
        .orElse(Instant.MAX);
  }

  void removeDue(MaintenanceContext context) {
    Instant now = Instant.now();
    context.update(
        found ->
            nextDueTime(StagedTableOperations.of(context.table().operations(), found).table())
                .isAfter(now),
        draft -> {
          Table table = draft.table();
          RewriteManifests rewrite =
              StagedTableOperations.onThisThread(table.rewriteManifests())
                  .rewriteIf(manifest -> !dueTime(table, manifest).isAfter(now))
                  .clusterBy(file -> "");
          context.summary().apply(table).forEach(rewrite::set);
          rewrite.commit();
        });
  }

  private Instant dueTime(Table table, ManifestFile manifest) {
    if (!manifest.hasDeletedFiles()) {
      return Instant.MAX;
    }
    Snapshot snapshot = table.snapshot(manifest.snapshotId());
    return snapshot == null
        ? Instant.EPOCH
        : Instant.ofEpochMilli(snapshot.timestampMillis()).plus(delay);
  }
}
