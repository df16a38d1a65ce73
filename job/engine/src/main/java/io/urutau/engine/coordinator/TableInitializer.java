package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.deadletter.DeadLetterTable;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.monitoring.WorkerRoster;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.transform.CastKeySampler;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.DeclaredSettings;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.state.AppendState;
import io.urutau.state.CopyState;
import io.urutau.state.RecopyRequest;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Prepares the source and the targets for some tables, as a {@link StartupPlan} says. A table takes
 * this one path when the run starts, when it is new, and when it goes on after a pause or a
 * failure.
 */
final class TableInitializer {
  private static final Log LOG = Log.of(TableInitializer.class);

  private final PipelineRun run;
  private final Source source;
  private final InitialLoad load;
  private final Sink sink;
  private final StartupPlan startupPlan;
  private final Set<TableName> declared;
  private final Map<TableRoute, UrutauException> refusals = new LinkedHashMap<>();
  private final Map<TableRoute, AttachedTable> attached = new HashMap<>();

  /** Identifies these generations of the tables among those of all runs. */
  private final String author;

  /**
   * The source's position, and a table as it was there. The table is null if it was not attached.
   */
  private record AttachedTable(LogPosition mark, @Nullable SourceTable table) {}

  /**
   * What became of the planned tables.
   *
   * @param mark covers everything that the source had committed before they were started
   * @param renamed the tables whose targets have a new name. The other planned renames were refused
   */
  record InitializedTables(
      LogPosition mark,
      List<TableAssignment> assignments,
      Set<TableRoute> renamed,
      Map<TableRoute, UrutauException> refusals) {}

  /**
   * {@code declared} has the targets whose declaration this run has stored. Any thread may use it.
   */
  TableInitializer(
      PipelineRun run, StartupPlan startupPlan, Source source, Sink sink, Set<TableName> declared) {
    this.run = run;
    this.source = source;
    this.load = InitialLoad.of(source);
    this.sink = sink;
    this.startupPlan = startupPlan;
    this.declared = declared;
    author = run.id() + "/" + UUID.randomUUID();
  }

  /**
   * Makes the source log the tables, and stores a new state for each that is copied or adopted.
   *
   * @param generations the generation that each table is to have
   * @param resuming see {@link ChangeLog#attach}
   */
  InitializedTables initialize(Map<TableRoute, TableGeneration> generations, boolean resuming) {
    LogPosition mark = attach(resuming);
    List<TableStart> running = new ArrayList<>();
    List<TableStart> ending = new ArrayList<>();
    for (TableStart start : startupPlan.starts()) {
      if (start instanceof TableStart.SourceGone || start instanceof TableStart.Rename) {
        ending.add(start);
      } else if (!refusals.containsKey(start.route())) {
        running.add(start);
      }
    }
    Map<TableStart, TableAssignment> assignments =
        each(
            running,
            start ->
                withDeadLetters(
                    assign(
                        start,
                        Objects.requireNonNull(generations.get(start.route())),
                        attached.getOrDefault(start.route(), new AttachedTable(mark, null)))));
    Map<TableStart, Boolean> renames = each(ending, this::renameOrMarkDropped);
    renames.values().removeIf(renamed -> !renamed);
    return new InitializedTables(
        mark,
        List.copyOf(assignments.values()),
        renames.keySet().stream().map(TableStart::route).collect(Collectors.toSet()),
        refusals);
  }

  private <R> Map<TableStart, R> each(List<TableStart> starts, Function<TableStart, R> work) {
    return TableBatches.each(
        starts,
        TableBatches.DESTINATION_THREADS,
        work,
        (start, error) -> refusals.put(start.route(), error));
  }

  /** Attaches the tables, and returns the source's position after that. */
  private LogPosition attach(boolean resuming) {
    List<LogPosition> marks = new ArrayList<>();
    Consumer<List<TableRoute>> attachAll =
        routes -> {
          AttachedTables result;
          // Tables are started on several threads, and a source need not attach for two at once.
          synchronized (source) {
            result =
                source.log().attach(routes.stream().map(startupPlan::toAttach).toList(), resuming);
          }
          marks.add(result.position());
          for (int at = 0; at < routes.size(); at++) {
            attached.put(
                routes.get(at), new AttachedTable(result.position(), result.tables().get(at)));
          }
        };
    TableBatches.together(
        startupPlan.starts().stream().filter(this::needsAttaching).map(TableStart::route).toList(),
        attachAll,
        error -> !error.concernsPipeline(),
        refusals::put);
    if (marks.isEmpty()) {
      attachAll.accept(List.of());
    }
    return marks.get(marks.size() - 1);
  }

  /**
   * Whether the table is passed to {@link ChangeLog#attach}. A database must also be told to log
   * the tables that resume.
   */
  private boolean needsAttaching(TableStart start) {
    return startupPlan.isPresent(start.route())
        && (load.tracksCatalog() || !(start instanceof TableStart.Resume || start.skipsGap(load)));
  }

  private TableAssignment assign(TableStart start, TableGeneration generation, AttachedTable now) {
    TableRoute route = start.route();
    String mark = now.mark().token();
    if (start instanceof TableStart.Resume resume) {
      sink.resume(route, resume.stored().state(), author);
      declareOnce(route);
      return new TableAssignment(
          generation,
          author,
          route,
          resume.stored(),
          resume.from().token(),
          mark,
          false,
          withSpellings(resume));
    }
    StoredTable stored;
    if (start instanceof TableStart.Adopt adopt) {
      stored = adopt(adopt, now);
    } else {
      stored =
          start.skipsGap(load)
              ? skipGap((TableStart.NewCopy) start, now)
              : beginCopy((TableStart.NewCopy) start, now);
    }
    if (startupPlan.foundState(route) != null) {
      declareOnce(route);
    }
    declared.add(route.target());
    TableContents followed = stored.state().followed();
    return new TableAssignment(
        generation,
        author,
        route,
        stored,
        followed.position().token(),
        mark,
        stored.state().copy() != null,
        followed);
  }

  private TableAssignment withDeadLetters(TableAssignment table) {
    return DeadLetterTable.of(run.plan(), sink, table.route())
        .map(
            letters ->
                table.withDeadLetters(letters.open(table.state(), table.copyBegins(), author)))
        .orElse(table);
  }

  /** Returns whether the target now has the new name of its source. */
  private boolean renameOrMarkDropped(TableStart start) {
    if (start instanceof TableStart.Rename rename) {
      DeadLetterTable.of(run.plan(), sink, rename.route())
          .ifPresent(letters -> letters.renameFor(rename.next()));
      if (sink.rename(rename.route(), rename.next())) {
        return true;
      }
    }
    if (startupPlan.foundState(start.route()) != null) {
      sink.markSourceDropped(start.route(), Instant.now());
    }
    return false;
  }

  /** Stores the spec's declaration of a table that already had state, once in a run. */
  private void declareOnce(TableRoute route) {
    if (declared.contains(route.target())) {
      return;
    }
    StoredDeclaration next = StoredDeclaration.of(route, author);
    sink.declare(route, next)
        .map(old -> DeclaredSettings.difference(old.settings(), next.settings()))
        .filter(change -> !change.isEmpty())
        .ifPresent(
            change ->
                LOG.event(
                    EngineCodes.REDECLARED.event(
                        route.target(),
                        WorkerRoster.workerName(run.plan().pipeline(), route.target(), 0),
                        change)));
    declared.add(route.target());
  }

  /** Returns the stored contents, with the spellings of cast keys if version 0.1.0 stored none. */
  private TableContents withSpellings(TableStart.Resume start) {
    return new CastKeySampler(start.route(), source)
        .forResume(start.stored().state().followed(), startupPlan.isPresent(start.route()));
  }

  private StoredTable adopt(TableStart.Adopt start, AttachedTable now) {
    SourceTable table = Objects.requireNonNull(now.table());
    TableRoute route = start.route();
    LogPosition from = Objects.requireNonNullElse(start.from(), now.mark()).only(route.source());
    SourceTable then = start.from() == null ? table : source.log().backdated(table, now.mark());
    AppendState append = startupPlan.appendState(route);
    TableContents published =
        new TableContents(
            StoredPosition.of(from),
            then,
            startupPlan.startingSchema(start, table.schema(), append != null),
            route.declaration(),
            start.whole(),
            null,
            append);
    StoredTable stored =
        sink.adopt(
            route,
            new TableState(
                run.plan().originalName(),
                1,
                author,
                new CastKeySampler(route, source).forLoad(published, null),
                null));
    LOG.info("{}: keeping the rows it has, and going on from {}", route.target(), from.label());
    TableStart.NewCopy newCopy = new TableStart.NewCopy(route, stored.state(), start.then());
    return start.then() == null
        ? stored
        : newCopy.skipsGap(load) ? skipGap(newCopy, now) : beginCopy(newCopy, now);
  }

  private StoredTable beginCopy(TableStart.NewCopy start, AttachedTable now) {
    SourceTable table = Objects.requireNonNull(now.table());
    TableRoute route = start.route();
    TableState found = start.found();
    TableContents published = found == null ? null : found.published();
    AppendState append = startupPlan.appendState(route);
    if (append != null) {
      append = new AppendState(append.lastSeq() + load.reservedSequenceNumbers(), 0, append.key());
    }
    TableSchema schema = startupPlan.startingSchema(start, table.schema(), append != null);
    FollowedTable from = load.start(table, now.mark(), null);
    TableContents staged =
        new TableContents(
            StoredPosition.of(from.position()),
            from.table(),
            schema,
            route.declaration(),
            true,
            null,
            append);
    staged =
        new CastKeySampler(route, source).forLoad(staged, found == null ? null : found.followed());
    RecopyRequest why = start.why();
    boolean repair =
        why != null
            && why.repair()
            && load.isStaged()
            && WriteStrategy.of(route).canRepair()
            && published != null
            && published.schema().widensTo(schema);
    if (why != null && repair) {
      LOG.info(
          "{}: comparing with the source and repairing, because {}", route.target(), why.reason());
    } else if (why != null) {
      LOG.event(EngineCodes.RECOPYING.event(route.target(), why.reason()));
    }
    long sequence = found == null ? 1 : found.sequence() + 1;
    CopyState copy = repair ? CopyState.beginRepair(staged) : CopyState.begin(staged);
    StoredTable begun =
        sink.beginCopy(
            route,
            found,
            new TableState(run.plan().originalName(), sequence, author, published, copy));
    // Without a staged copy, the target is published empty at the start of its log.
    return load.isStaged() ? begun : publish(route, begun.state(), staged);
  }

  /** Keeps the target's rows, and moves its position past the messages that the log has lost. */
  private StoredTable skipGap(TableStart.NewCopy start, AttachedTable now) {
    TableState found = Objects.requireNonNull(start.found());
    TableContents published = found.followed();
    FollowedTable next =
        load.start(
            published.source(), now.mark(), source.log().parse(published.position().token()));
    LOG.info(
        "{}: keeping the rows it has, and going on from {}",
        start.route().target(),
        next.position().label());
    sink.resume(start.route(), found, author);
    return publish(
        start.route(),
        found,
        new TableContents(
            StoredPosition.of(next.position()),
            next.table(),
            published.schema(),
            published.declaration(),
            false,
            null,
            published.append(),
            published.spellings()));
  }

  /** Commits a state in which readers see {@code contents}, without writing any rows. */
  private StoredTable publish(TableRoute route, TableState state, TableContents contents) {
    try (TableCommitter committer = sink.openCommitter(route, state)) {
      return committer.commit(
          new TableCommit(List.of(), List.of(), state.next(author, contents, null)));
    }
  }
}
