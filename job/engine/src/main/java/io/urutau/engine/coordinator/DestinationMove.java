package io.urutau.engine.coordinator;

import dev.failsafe.Failsafe;
import io.urutau.concurrent.RetryPolicies;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.source.ChunkPlan;
import io.urutau.state.CopyState;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Moves a pipeline to another destination without reading its source. Each table's rows are read
 * from the old destination, and published in the new one with the same position.
 *
 * <p>The move first claims the old pipeline record. A run that still has the pipeline then ends,
 * and lets the source drop no more of the log. The new record is written last, so a move that was
 * interrupted can be repeated.
 */
public final class DestinationMove {
  private static final int CLAIM_ATTEMPTS = 10;

  private final PipelinePlan oldPlan;
  private final PipelinePlan newPlan;
  private final Sink from;
  private final Sink to;
  private final String runId = "move-" + PipelineRun.newId();

  /** One table under its old and its new name. */
  private record Pair(TableRoute old, TableRoute next) {}

  /** One table's state in the old and in the new destination. */
  private record Moved(StoredTable old, StoredTable next) {}

  public DestinationMove(PipelinePlan oldPlan, Sink from, PipelinePlan newPlan, Sink to) {
    this.oldPlan = oldPlan;
    this.from = from;
    this.newPlan = newPlan;
    this.to = to;
  }

  /**
   * Moves all tables, or throws the first error. It changes nothing unless every table can be
   * moved.
   *
   * @param report is given a line for each table that is done, from any thread
   */
  public void run(Consumer<String> report) {
    forEach(pairs(checkedRecord()), this::check);

    PipelineOwnership ownership = new PipelineOwnership(runId, from);
    // A running job writes its heartbeat to the same record.
    Failsafe.with(RetryPolicies.on(SinkCodes.MOVED, CLAIM_ATTEMPTS).build()).run(ownership::claim);
    PipelineRecord record = ownership.record();
    Map<Pair, Optional<Moved>> moved =
        forEach(
            pairs(record), pair -> check(pair).map(old -> new Moved(old, move(pair, old, report))));

    // A run of the old spec that began meanwhile may have let the source drop more of the log.
    ownership.claim();
    to.replaceRecord(null, recordAfter(record, moved));
  }

  private PipelineRecord checkedRecord() {
    if (!oldPlan.originalName().equals(newPlan.originalName())) {
      throw MoveCodes.SPECS_DO_NOT_FIT.error(
          "the two specs name different pipelines",
          "set originalName: " + oldPlan.originalName() + " in the new spec");
    }
    PipelineRecord record =
        from.record()
            .orElseThrow(
                () ->
                    MoveCodes.SPECS_DO_NOT_FIT.error(
                        "it has never run into " + oldPlan.sink().location(),
                        "give the old spec to --from, and the new one to -f"));
    if (to.record().isPresent()) {
      throw MoveCodes.SPECS_DO_NOT_FIT.error(
          newPlan.sink().location() + " has it already",
          "if an earlier move has finished, run the new spec; otherwise choose another destination or sink.namespace");
    }
    return record;
  }

  private List<Pair> pairs(PipelineRecord record) {
    Map<TableName, TableRoute> bySource = new HashMap<>();
    MatchedTables.recorded(newPlan, record)
        .forEach(route -> bySource.putIfAbsent(route.source(), route));
    List<Pair> pairs = new ArrayList<>();
    for (TableRoute old : MatchedTables.recorded(oldPlan, record)) {
      TableRoute next = bySource.get(old.source());
      if (next == null || !next.declaration().equals(old.declaration())) {
        throw MoveCodes.SPECS_DO_NOT_FIT.error(
            "the new spec lacks " + old.source() + ", or changes what its target holds",
            "list the table in the same way in both specs, and change it after the move");
      }
      pairs.add(new Pair(old, next));
      DeadLetterRoute.of(old)
          .ifPresent(
              letters ->
                  DeadLetterRoute.of(next)
                      .ifPresent(nextLetters -> pairs.add(new Pair(letters, nextLetters))));
    }
    return pairs;
  }

  /** Returns the old table, or empty if readers have never seen a row of it. */
  private Optional<StoredTable> check(Pair pair) {
    TargetLookup found = from.find(pair.old());
    StoredTable old =
        managed(found).filter(table -> table.state().published() != null).orElse(null);
    if (old == null) {
      return Optional.empty();
    }
    if (old.state().copy() != null
        || (found instanceof TargetLookup.Managed managed && managed.unproven())) {
      throw MoveCodes.NOT_SETTLED.error(pair.old().target());
    }
    if (managed(to.find(pair.next())).filter(there -> isSame(there, old)).isEmpty()) {
      if (!WriteStrategy.of(pair.old()).mirrorsPresentRows() && !from.canRewrite(pair.old())) {
        throw MoveCodes.UNREADABLE_HISTORY.error(pair.old().target());
      }
      to.check(pair.next(), old.state().followed().schema());
    }
    return Optional.of(old);
  }

  private StoredTable move(Pair pair, StoredTable old, Consumer<String> report) {
    TableRoute route = pair.next();
    StoredTable there = managed(to.find(route)).orElse(null);
    if (there != null && isSame(there, old)) {
      report.accept(route.target() + " is there already");
      return there;
    }

    TableState found = there == null ? null : there.state();
    TableContents contents = old.state().followed();
    // The record refuses a table whose sequence number is lower than the one that it names.
    long sequence = Math.max(old.state().sequence(), found == null ? 0 : found.sequence()) + 1;
    TableState begun =
        to.beginCopy(
                route,
                found,
                new TableState(
                    newPlan.originalName(),
                    sequence,
                    runId,
                    found == null ? null : found.published(),
                    CopyState.begin(contents)))
            .state();
    LongAdder rows = new LongAdder();
    StoredTable published;
    try (TableWriter writer = to.openChunkWriter(route, begun);
        TableCommitter committer = to.openCommitter(route, begun)) {
      from.scan(
          pair.old(),
          old,
          row -> {
            writer.write(row);
            rows.increment();
          });
      TableState staged =
          begun.next(
              runId,
              begun.published(),
              CopyState.begin(contents).withChunk(ChunkPlan.WHOLE, 0, rows.sum()));
      committer.commit(new TableCommit(List.of(writer.finish()), List.of(), staged));
      published =
          committer.commit(
              new TableCommit(List.of(), List.of(), staged.next(runId, contents, null)));
    }
    if (old.sourceDropped() != null) {
      to.markSourceDropped(route, old.sourceDropped());
    }
    report.accept(
        String.format(
            Locale.ROOT,
            "%s has the %,d rows of %s",
            route.target(),
            rows.sum(),
            pair.old().target()));
    return published;
  }

  /**
   * Returns the record with the new names and snapshots. It lists no table that has yet to be
   * copied.
   */
  private static PipelineRecord recordAfter(PipelineRecord old, Map<Pair, Optional<Moved>> moved) {
    Map<String, PipelineRecord.RecordedTable> listed = new TreeMap<>();
    Map<String, DetachedTable> detached = new TreeMap<>();
    Map<String, RecopyRequest> recopies = new TreeMap<>();
    Set<String> paused = new TreeSet<>();
    moved.forEach(
        (pair, table) -> {
          String before = pair.old().target().toString();
          String after = pair.next().target().toString();
          if (old.paused().contains(before)) {
            paused.add(after);
          }
          if (table.isPresent()) {
            recopies.computeIfAbsent(after, unused -> old.recopies().get(before));
            detached.computeIfAbsent(after, unused -> old.detached().get(before));
            listed.computeIfAbsent(
                after,
                unused -> entryAfter(PipelineRecord.recordedTable(old, pair.old()), table.get()));
          }
        });
    PipelineRecord.RecordedProgress progress = old.progress();
    return PipelineRecord.UNOWNED
        .next(old.owner(), old.formerOwners(), Instant.now())
        .withTables(
            progress == null
                ? null
                : new PipelineRecord.RecordedProgress(progress.position(), progress.asOf(), listed),
            detached,
            old.skipped())
        .withRecopies(recopies)
        .withPaused(paused);
  }

  /**
   * A table that has committed since the record was written has no snapshot at the record's
   * position.
   */
  private static PipelineRecord.@Nullable RecordedTable entryAfter(
      PipelineRecord.@Nullable RecordedTable entry, Moved table) {
    if (entry == null) {
      return null;
    }
    if (entry.sequence() > table.old().state().sequence()) {
      throw EngineCodes.BEHIND_RECORD.error(
          entry.source().name(), table.old().state().sequence(), entry.sequence());
    }
    return entry.sequence() == table.old().state().sequence()
        ? new PipelineRecord.RecordedTable(
            table.next().state().sequence(), table.next().snapshot(), entry.source())
        : new PipelineRecord.RecordedTable(entry.sequence(), null, entry.source());
  }

  private static boolean isSame(StoredTable there, StoredTable old) {
    return there.state().copy() == null
        && there.state().sequence() >= old.state().sequence()
        && Objects.equals(there.state().published(), old.state().published());
  }

  /**
   * Returns empty if there is no table, and fails if someone else has written the one that is
   * there.
   */
  private static Optional<StoredTable> managed(TargetLookup found) {
    if (found instanceof TargetLookup.ExternallyModified modified) {
      throw modified.refusal();
    }
    if (found instanceof TargetLookup.Unmanaged unmanaged) {
      throw unmanaged.refusal();
    }
    return found instanceof TargetLookup.Managed managed
        ? Optional.of(managed.stored())
        : Optional.empty();
  }

  private static <R> Map<Pair, R> forEach(List<Pair> pairs, Function<Pair, R> work) {
    return TableBatches.each(
        pairs,
        Runtime.getRuntime().availableProcessors(),
        work,
        (pair, error) -> {
          throw error;
        });
  }
}
