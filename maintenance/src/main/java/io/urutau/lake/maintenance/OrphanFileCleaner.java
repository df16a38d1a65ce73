package io.urutau.lake.maintenance;

import dev.failsafe.RetryPolicy;
import io.urutau.lake.MissingFileRetry;
import io.urutau.lake.ParallelFileTasks;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.MaintenanceTask;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.hash.Hashing;
import org.roaringbitmap.RoaringBitmap;

/**
 * Deletes old files in a table's folders that none of its snapshots uses, thinned ones included.
 */
public final class OrphanFileCleaner {
  private static final int SNAPSHOTS_PER_READ = 64;
  private static final int MAX_ATTEMPTS = 20;
  private static final Duration FULL_CHECK_INTERVAL = Duration.ofDays(1);

  private final MaintenanceTask.OrphanCleanup settings;

  /**
   * Files older than this were in use at an earlier run, and are checked again only once a day.
   * They become orphans only if snapshot expiry fails to delete them, and proving that they are all
   * in use means reading the whole history.
   */
  private Instant checkedBefore = Instant.EPOCH;

  private Instant nextFullCheck = Instant.MIN;

  public OrphanFileCleaner(MaintenanceTask.OrphanCleanup settings) {
    this.settings = settings;
  }

  /**
   * Runs one cleanup.
   *
   * @param committedThrough every file that the table's writer may still commit was written after
   *     this time. The caller must determine it before this call. A file's age alone is not enough,
   *     because a commit can wait through an outage of any length
   */
  public void run(MaintenanceContext context, Instant committedThrough) {
    Instant now = Instant.now();
    boolean full = !now.isBefore(nextFullCheck);
    long from = full ? Long.MIN_VALUE : checkedBefore.toEpochMilli();
    Instant until = Collections.min(List.of(now, committedThrough)).minus(settings.olderThan());
    Predicate<FileInfo> inWindow =
        file -> file.createdAtMillis() >= from && file.createdAtMillis() < until.toEpochMilli();

    TableFolders folders = new TableFolders(context);
    OrphanCandidates candidates = new OrphanCandidates();
    folders.forEach(
        file -> {
          if (inWindow.test(file)) {
            candidates.add(file.location());
          }
        });
    if (!candidates.isEmpty() && hasOrphans(context, folders.uuid(), candidates, from)) {
      Map<String, Long> orphans = new HashMap<>();
      folders.forEach(
          file -> {
            if (inWindow.test(file) && candidates.contains(file.location())) {
              orphans.put(file.location(), file.size());
            }
          });
      ParallelFileTasks.delete(context.table().operations().io(), orphans.keySet());
      context.counts().accept(MaintenanceTask.OrphanCleanup.FILES_DELETED, orphans.size());
      long bytes = orphans.values().stream().mapToLong(size -> size).sum();
      context.counts().accept(MaintenanceTask.OrphanCleanup.BYTES_FREED, bytes);
    }
    checkedBefore = until;
    nextFullCheck = full ? now.plus(FULL_CHECK_INTERVAL) : nextFullCheck;
  }

  /**
   * Removes the files that the table uses from the candidates, and returns whether any are left. It
   * reads until no candidate is left, or until it has seen every file of one version of the table.
   */
  private static boolean hasOrphans(
      MaintenanceContext context, String uuid, OrphanCandidates candidates, long from) {
    ReachableFiles reachable = new ReachableFiles();
    Set<SnapshotFiles> walked = new HashSet<>();
    return MissingFileRetry.call(
        RetryPolicy.<Boolean>builder()
            .handle(NotFoundException.class)
            .withMaxAttempts(MAX_ATTEMPTS),
        () -> context.load().current().metadataFileLocation(),
        () -> {
          StagedTableOperations loaded = context.load();
          TableMetadata table = loaded.current();
          if (!table.uuid().equals(uuid)) {
            throw MaintenanceCodes.TABLE_DROPPED.error(context.name());
          }
          TableFolders.metadataFiles(table).forEach(candidates::remove);
          ReachableFiles.statistics(table).forEach(candidates::remove);
          List<SnapshotFiles> snapshots =
              ThinnedSnapshots.read(
                  loaded.io(), ThinnedSnapshots.chains(table).values(), candidates::remove);
          table.snapshots().forEach(snapshot -> snapshots.add(SnapshotFiles.of(snapshot)));
          for (List<SnapshotFiles> batch :
              Iterables.partition(inReadOrder(snapshots, walked, from), SNAPSHOTS_PER_READ)) {
            if (!candidates.isEmpty()) {
              reachable.walk(loaded, batch, candidates::remove);
              walked.addAll(batch);
            }
          }
          return !candidates.isEmpty();
        });
  }

  /**
   * Returns the snapshots that have not been walked yet. Those made since {@code from} come first,
   * because they most likely use the candidates. Otherwise the oldest, which expire next, come
   * first.
   */
  private static List<SnapshotFiles> inReadOrder(
      List<SnapshotFiles> snapshots, Set<SnapshotFiles> walked, long from) {
    return snapshots.stream()
        .filter(snapshot -> !walked.contains(snapshot))
        .sorted(
            Comparator.comparing((SnapshotFiles snapshot) -> snapshot.timestampMillis() < from)
                .thenComparing(SnapshotFiles::timestampMillis))
        .toList();
  }

  /**
   * The files that may be orphans. It holds hashes of their names, because there can be millions. A
   * collision can only leave an orphan undeleted, and the next run uses another seed.
   */
  private static final class OrphanCandidates {
    private static final Pattern ESCAPE = Pattern.compile("%\\p{XDigit}{2}");

    private final long seed = ThreadLocalRandom.current().nextLong();
    private final RoaringBitmap hashes = new RoaringBitmap();

    void add(String location) {
      hashes.add(hash(location));
    }

    void remove(String location) {
      hashes.remove(hash(location));
    }

    boolean contains(String location) {
      return hashes.contains(hash(location));
    }

    boolean isEmpty() {
      return hashes.isEmpty();
    }

    /**
     * Hashes only letters and digits, so that a name has the same hash with and without URI
     * escapes.
     */
    private int hash(String location) {
      String name = ReachableFiles.name(location);
      if (name.indexOf('%') >= 0) {
        name =
            ESCAPE
                .matcher(name)
                .replaceAll(
                    escape ->
                        Matcher.quoteReplacement(
                            Character.toString(Integer.parseInt(escape.group().substring(1), 16))));
      }
      return Hashing.murmur3_128()
          .newHasher()
          .putLong(seed)
          .putUnencodedChars(name.replaceAll("[^A-Za-z0-9]", ""))
          .hash()
          .asInt();
    }
  }
}
