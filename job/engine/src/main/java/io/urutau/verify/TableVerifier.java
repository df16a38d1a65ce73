package io.urutau.verify;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.input.LogReplayLoad;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.source.SourceCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares targets with their sources, whether the pipeline is running, lagging or stopped.
 *
 * <p>A target's snapshot equals the source at some position, but the source is read later than
 * that. So the log is observed from before that position until after the read, and the keys that it
 * changes are left out. Every other row was the same all along, and must be equal on both sides.
 */
public final class TableVerifier {
  /** The note on a paused table, whose rows can be equal although they are old. */
  public static final String PAUSED =
      "it is paused, so the rows that have changed since were left out";

  private static final Log LOG = Log.of(TableVerifier.class);
  private static final String LOG_GAP =
      "the source no longer has the log from the target's position, so it needs a re-copy";

  private final PipelineRun run;
  private final Source source;
  private final Sink sink;

  public TableVerifier(PipelineRun run, Source source, Sink sink) {
    this.run = run;
    this.source = source;
    this.sink = sink;
  }

  /** Returns one verdict for each route, in the same order. This changes neither side. */
  public List<TableVerdict> of(List<TableRoute> routes) throws InterruptedException {
    Map<TableRoute, TableVerdict> verdicts = new HashMap<>();
    while (!verdicts.keySet().containsAll(routes)) {
      SourceAndTargetReader reader = new SourceAndTargetReader(run, source);
      try {
        judgeAll(
            routes.stream().filter(route -> !verdicts.containsKey(route)).toList(),
            reader,
            verdicts);
      } catch (RuntimeException | OutOfMemoryError e) {
        if (!reader.ranOutOfHeap(e)) {
          throw e;
        }
        reader.awaitEnd();
        LOG.info("the heap ran out with several readers, so they now take turns");
      }
    }
    return routes.stream().map(route -> Objects.requireNonNull(verdicts.get(route))).toList();
  }

  /** Adds a verdict for each route. Those that it has added stay valid if it fails part way. */
  private void judgeAll(
      List<TableRoute> routes, SourceAndTargetReader reader, Map<TableRoute, TableVerdict> verdicts)
      throws InterruptedException {
    Map<TableName, List<String>> sourceKeys = new HashMap<>();
    source
        .catalog()
        .tablesOf(run.plan())
        .forEach(table -> sourceKeys.put(table.name(), table.primaryKey()));
    PipelineRecord record = sink.record().orElse(null);
    Optional<LogPosition> recorded = TargetSnapshot.recorded(record, source);
    List<TargetSnapshot> candidates = new ArrayList<>();
    for (TableRoute route : routes) {
      try {
        verdictWithoutLog(route, record, sourceKeys.containsKey(route.source()), candidates)
            .ifPresent(verdict -> verdicts.put(route, verdict));
      } catch (UrutauException e) {
        if (e.concernsPipeline()) {
          throw e;
        }
        verdicts.put(route, TableVerdict.failed(route, e));
      }
    }
    if (!candidates.isEmpty()) {
      try (LogObserver observer = observe(recorded, candidates, sourceKeys)) {
        InitialLoad.copierOf(source).awaitVisible(source.log().mark());
        for (int table = 0; table < candidates.size(); table++) {
          verdicts.put(
              candidates.get(table).route(), judge(candidates.get(table), reader, observer, table));
        }
      }
    }
  }

  /**
   * Returns the verdict on a table that needs no observer of the log. Any other table is added to
   * {@code candidates}.
   */
  private Optional<TableVerdict> verdictWithoutLog(
      TableRoute route,
      @Nullable PipelineRecord record,
      boolean present,
      List<TargetSnapshot> candidates)
      throws InterruptedException {
    if (!present) {
      return Optional.of(
          TableVerdict.notCompared(route, "the source has no table " + route.source()));
    }
    TargetCondition condition = TargetCondition.of(route, sink, record);
    Optional<TableVerdict> withoutRows = withoutRows(route, condition, record);
    if (withoutRows.isPresent()) {
      return withoutRows;
    }
    TargetSnapshot snapshot = snapshot(route, condition, record);
    if (InitialLoad.of(source) instanceof LogReplayLoad replayed) {
      return Optional.of(TopicVerifier.compare(run, source, replayed.replay(), sink, snapshot));
    }
    Optional<LogPosition> logBegins =
        RecordedPhase.of(route, record).held() != null
            ? source.log().oldestPosition()
            : TargetSnapshot.recorded(record, source);
    if (logBegins.filter(at -> !snapshot.position().covers(at, route.source())).isPresent()) {
      return Optional.of(TableVerdict.notCompared(route, LOG_GAP));
    }
    candidates.add(snapshot);
    return Optional.empty();
  }

  private LogObserver observe(
      Optional<LogPosition> recorded,
      List<TargetSnapshot> tables,
      Map<TableName, List<String>> sourceKeys) {
    LogPosition from =
        Stream.concat(recorded.stream(), tables.stream().map(TargetSnapshot::position))
            .reduce(LogPosition::earliest)
            .orElseThrow();
    List<ObservedTableChanges> changes =
        tables.stream()
            .map(
                table ->
                    new ObservedTableChanges(
                        table.contents().source().schema(),
                        TableComparison.of(
                            table.route(),
                            table.contents(),
                            sourceKeys.getOrDefault(table.route().source(), List.of())),
                        run.scratch()))
            .toList();
    List<FollowedTable> followed =
        tables.stream()
            .map(table -> new FollowedTable(table.contents().source(), table.position()))
            .toList();
    return new LogObserver(source.log().observe(from, followed), changes);
  }

  /**
   * Looks the target up again, and compares it. A running pipeline may have released some of the
   * log before the observer opened, and only a snapshot that was looked up afterwards is sure to
   * hold those changes.
   */
  private TableVerdict judge(
      TargetSnapshot observed, SourceAndTargetReader reader, LogObserver observer, int table)
      throws InterruptedException {
    TableRoute route = observed.route();
    PipelineRecord record = sink.record().orElse(null);
    TargetCondition condition = TargetCondition.of(route, sink, record);
    Optional<TableVerdict> withoutRows = withoutRows(route, condition, record);
    if (withoutRows.isPresent()) {
      return withoutRows.get();
    }
    TargetSnapshot snapshot = snapshot(route, condition, record);
    if (!snapshot.contents().source().schema().equals(observed.contents().source().schema())
        || !snapshot.contents().schema().equals(observed.contents().schema())) {
      return TableVerdict.notCompared(route, "its columns changed meanwhile");
    }
    if (!snapshot
        .position()
        .covers(observer.start().only(route.source()).latest(observed.position()))) {
      return TableVerdict.notCompared(route, LOG_GAP);
    }
    LOG.info("{}: comparing with {}", route.target(), route.source());
    TableVerdict verdict = compare(snapshot, reader, observer, table);
    return RecordedPhase.of(route, record).phase() == TablePhase.PAUSED
        ? verdict.withNote(PAUSED)
        : verdict;
  }

  private TableVerdict compare(
      TargetSnapshot snapshot, SourceAndTargetReader reader, LogObserver observer, int table)
      throws InterruptedException {
    TableRoute route = snapshot.route();
    TableComparison comparison = observer.comparison(table);
    try (KeyDigestJoin join = new KeyDigestJoin(comparison.schema().keyColumns(), run.scratch());
        TableComparison.TargetSide target =
            comparison.openTarget(snapshot, join.target(), run.scratch())) {
      Runnable scan = () -> sink.scan(route, snapshot.stored(), target::take);
      boolean sourceChanged;
      UrutauException failure = null;
      try {
        reader.read(snapshot, comparison.schema(), join, scan);
      } catch (UrutauException e) {
        if (reader.ranOutOfHeap(e)) {
          throw e;
        }
        failure = e;
      }
      try (ObservedTableChanges changes = observer.seal(table, source.log().mark())) {
        // What has happened to the table also explains a read that failed.
        Optional<String> notComparable = changes.notComparable();
        if (notComparable.isPresent()) {
          return TableVerdict.notCompared(route, notComparable.get());
        }
        if (failure != null) {
          return failure.is(SourceCodes.COPY_OUTDATED)
              ? TableVerdict.notCompared(
                  route, "the source's table was altered or rebuilt meanwhile")
              : TableVerdict.failed(route, failure);
        }
        changes.replay(join.changed());
        sourceChanged = changes.any();
        if (route.polled()) {
          join.trustEquals();
        }
      }
      target.finish();
      ComparisonCounts rows = join.tally();
      boolean neverCopied = rows.missing().count() > 0 && !snapshot.contents().whole();
      String caveat = neverCopied ? "it began without a copy" : caveat(route);
      return target.judge(rows, sourceChanged, caveat);
    }
  }

  private TargetSnapshot snapshot(
      TableRoute route, TargetCondition mirrored, @Nullable PipelineRecord record) {
    return TargetSnapshot.of(route, Objects.requireNonNull(mirrored.stored()), record, source);
  }

  /** Returns the verdict on a table whose rows cannot be compared now, or empty if they can. */
  private static Optional<TableVerdict> withoutRows(
      TableRoute route, TargetCondition condition, @Nullable PipelineRecord record) {
    if (condition.phase() == TargetCondition.TargetPhase.EXTERNALLY_MODIFIED) {
      return Optional.of(
          new TableVerdict(
              route, TableVerdict.VerdictOutcome.EXTERNALLY_MODIFIED, condition.reason(), null));
    }
    RecordedPhase recorded = RecordedPhase.of(route, record);
    if (recorded.phase() == TablePhase.FAILED && recorded.error() != null) {
      return Optional.of(
          TableVerdict.notCompared(route, "it has failed: " + recorded.error().line()));
    }
    if (condition.phase() == TargetCondition.TargetPhase.MIRRORED) {
      return Optional.empty();
    }
    String paused = recorded.phase() == TablePhase.PAUSED ? "it is paused, and " : "";
    return Optional.of(TableVerdict.notCompared(route, paused + condition.reason()));
  }

  /** Why rows may be missing or extra although nothing has gone wrong. */
  static String caveat(TableRoute route) {
    if (!route.input().fields().isEmpty()) {
      return "a column that was declared later is null in older rows";
    }
    if (route.polled()) {
      return "polls show no deletes, and no update that leaves the cursor alone";
    }
    return route.input().filters()
        ? "its joins were checked against the current rows of their references"
        : "";
  }
}
