package io.urutau.state;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableRoute;
import io.urutau.storage.StateUpgrade;
import io.urutau.storage.StoredAs;
import io.urutau.storage.StoredVersion;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The one record that a pipeline stores beside its targets. It says which run owns the pipeline,
 * how far each table is complete, and what users have asked for.
 *
 * @param sequence grows by one with each write
 * @param owner the id of the run that claimed the pipeline last
 * @param formerOwners the runs that were displaced most recently, which may never claim it again
 * @param progress null until the tables have committed a first commit boundary
 * @param recopies the requests for new copies that have not begun yet, by target name
 * @param detached the tables that {@code progress} does not list, by target name
 * @param skipped the source tables that a wildcard matches but that get no target, by their names
 * @param paused the names of the targets that users have paused
 * @param retries the names of the targets that are to try again now, if they have failed
 * @param lastError the error that ended this run or the one before it
 * @param tags null until the first consistent tag
 */
@StoredVersion(value = 2, upgrades = PipelineRecord.WithDetachedTables.class)
public record PipelineRecord(
    @StoredAs("sequence") long sequence,
    @StoredAs("owner") String owner,
    @StoredAs("formerOwners") List<String> formerOwners,
    @StoredAs("heartbeat") Instant heartbeat,
    @StoredAs("progress") @Nullable RecordedProgress progress,
    @StoredAs("recopies") Map<String, RecopyRequest> recopies,
    @StoredAs("detached") Map<String, DetachedTable> detached,
    @StoredAs("skipped") Map<String, StoredError> skipped,
    @StoredAs("paused") Set<String> paused,
    @StoredAs("retries") Set<String> retries,
    @StoredAs(value = "lastError", optional = true) @Nullable RunError lastError,
    @StoredAs(value = "tags", optional = true) @Nullable TagTimes tags) {

  /** What a pipeline that has never run starts from. */
  public static final PipelineRecord UNOWNED =
      new PipelineRecord(0, "nobody", List.of(), Instant.EPOCH, null);

  public PipelineRecord {
    paused = Collections.unmodifiableSet(new TreeSet<>(paused));
    retries = Collections.unmodifiableSet(new TreeSet<>(retries));
  }

  /** Creates a record without requests and without detached tables. */
  public PipelineRecord(
      long sequence,
      String owner,
      List<String> formerOwners,
      Instant heartbeat,
      @Nullable RecordedProgress progress) {
    this(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        progress,
        Map.of(),
        Map.of(),
        Map.of(),
        Set.of(),
        Set.of(),
        null,
        null);
  }

  /**
   * Returns the entry of the route's target at the record's position, or null if there is no record
   * or no such entry.
   */
  public static @Nullable RecordedTable recordedTable(
      @Nullable PipelineRecord record, TableRoute route) {
    return record == null || record.progress == null
        ? null
        : record.progress.tables().get(route.target().toString());
  }

  /** Returns the entry of the route's target if it is detached, and otherwise null. */
  public static @Nullable DetachedTable detachedTable(
      @Nullable PipelineRecord record, TableRoute route) {
    return record == null ? null : record.detached.get(route.target().toString());
  }

  /** Returns the source table of each target that the record knows, by the target's name. */
  public Map<String, DiscoveredTable> sources() {
    Map<String, DiscoveredTable> sources = new TreeMap<>();
    detached.forEach((target, table) -> sources.put(target, table.source()));
    if (progress != null) {
      progress.tables().forEach((target, table) -> sources.put(target, table.source()));
    }
    return sources;
  }

  /** Returns the record that follows this one, with this owner and heartbeat. */
  public PipelineRecord next(
      String nextOwner, List<String> nextFormerOwners, Instant nextHeartbeat) {
    return new PipelineRecord(
        sequence + 1,
        nextOwner,
        nextFormerOwners,
        nextHeartbeat,
        progress,
        recopies,
        detached,
        skipped,
        paused,
        retries,
        lastError,
        tags);
  }

  public PipelineRecord withTables(
      @Nullable RecordedProgress otherProgress,
      Map<String, DetachedTable> otherDetached,
      Map<String, StoredError> otherSkipped) {
    return new PipelineRecord(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        otherProgress,
        recopies,
        otherDetached,
        otherSkipped,
        paused,
        retries,
        lastError,
        tags);
  }

  public PipelineRecord withRecopies(Map<String, RecopyRequest> other) {
    return new PipelineRecord(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        progress,
        other,
        detached,
        skipped,
        paused,
        retries,
        lastError,
        tags);
  }

  public PipelineRecord withPaused(Set<String> other) {
    return new PipelineRecord(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        progress,
        recopies,
        detached,
        skipped,
        other,
        retries,
        lastError,
        tags);
  }

  public PipelineRecord withRetries(Set<String> other) {
    return new PipelineRecord(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        progress,
        recopies,
        detached,
        skipped,
        paused,
        other,
        lastError,
        tags);
  }

  public PipelineRecord withLastError(@Nullable RunError other) {
    return new PipelineRecord(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        progress,
        recopies,
        detached,
        skipped,
        paused,
        retries,
        other,
        tags);
  }

  public PipelineRecord withTags(TagTimes other) {
    return new PipelineRecord(
        sequence,
        owner,
        formerOwners,
        heartbeat,
        progress,
        recopies,
        detached,
        skipped,
        paused,
        retries,
        lastError,
        other);
  }

  /**
   * A position through which the listed tables are complete.
   *
   * @param asOf the source's time at that position
   * @param tables the tables, by target name
   */
  public record RecordedProgress(
      @StoredAs("position") StoredPosition position,
      @StoredAs("asOf") Instant asOf,
      @StoredAs("tables") Map<String, RecordedTable> tables) {}

  /**
   * One table at the record's position.
   *
   * @param sequence the sequence number of its {@link TableState} there
   * @param snapshot the snapshot that readers query to see it there; null while it is being copied
   * @param source its source table. A table that a wildcard matched is found through this after the
   *     source has dropped it, so that its last changes are still read
   */
  public record RecordedTable(
      @StoredAs("sequence") long sequence,
      @StoredAs("snapshot") @Nullable String snapshot,
      @StoredAs("source") DiscoveredTable source) {}

  /**
   * The times that name the latest consistent tags, in whole seconds.
   *
   * @param claimed the newest that any run has begun to tag tables with. Every later tag must be
   *     newer
   * @param complete the newest that all its tables got; null if there is none
   */
  public record TagTimes(
      @StoredAs("claimed") Instant claimed,
      @StoredAs(value = "complete", optional = true) @Nullable Instant complete) {}

  /** The error with which a run ended, and that run's id. */
  public record RunError(
      @StoredAs("run") String run,
      @StoredAs("at") Instant at,
      @StoredAs("error") StoredError error) {}

  /** Upgrades version 1, in which all tables were at one position and none could be paused. */
  static final class WithDetachedTables implements StateUpgrade {
    @Override
    public int from() {
      return 1;
    }

    @Override
    public void apply(ObjectNode json) {
      json.putObject("detached");
      json.putObject("skipped");
      json.putArray("paused");
      json.putArray("retries");
    }
  }
}
