package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.at;

import io.urutau.error.ErrorCode;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.LogReplay;
import io.urutau.source.NumberedPosition;
import io.urutau.source.Source;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceTable;
import io.urutau.source.TableCopier;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/**
 * A source without a server. It has a catalog and positions, and no rows. Its log ends at {@link
 * #END}.
 */
final class FakeSource implements Source, SourceCatalog, ChangeLog, TableCopier {
  static final long END = 100;
  static final ErrorCode UNREACHABLE =
      ErrorCode.retry(9001, "the source is down", "An outage.", "wait");
  static final ErrorCode LOG_LOST =
      ErrorCode.stop(9002, "the log is lost", "It was purged.", "resync");
  static final ErrorCode NO_GRANT =
      ErrorCode.stop(9003, "{table} cannot be read", "A grant is missing.", "grant it").ofTable();

  /** The tables that the last call of {@link #attach} was given. */
  List<TableRoute> attached = List.of();

  final Set<TableName> unreadable = ConcurrentHashMap.newKeySet();
  long logStart;
  boolean failedOver;
  boolean down;

  private final boolean database;
  private final List<DiscoveredTable> tables = new CopyOnWriteArrayList<>();

  private FakeSource(boolean database) {
    this.database = database;
  }

  static FakeSource database() {
    return new FakeSource(true);
  }

  static FakeSource broker() {
    return new FakeSource(false);
  }

  FakeSource withTable(TableName name, String... key) {
    tables.add(new DiscoveredTable(name, List.of(key)));
    return this;
  }

  void drop(TableName name) {
    tables.removeIf(table -> table.name().equals(name));
  }

  @Override
  public SourceCatalog catalog() {
    return this;
  }

  @Override
  public ChangeLog log() {
    return this;
  }

  @Override
  public Optional<TableCopier> copier() {
    return database ? Optional.of(this) : Optional.empty();
  }

  @Override
  public Optional<LogReplay> replay() {
    return database
        ? Optional.empty()
        : Optional.of(
            (table, readThrough) ->
                new FollowedTable(
                    table,
                    readThrough == null ? at(logStart) : at(logStart).latest(readThrough),
                    logStart == 0));
  }

  @Override
  public List<DiscoveredTable> tables(Predicate<String> namespaces) {
    return tables.stream().filter(table -> namespaces.test(table.name().namespace())).toList();
  }

  @Override
  public List<TableSchema> check(List<TableRoute> routes) {
    return routes.stream().map(this::describe).map(SourceTable::schema).toList();
  }

  @Override
  public LogPosition parse(String token) {
    return NumberedPosition.parse(token);
  }

  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    attached = routes;
    return new AttachedTables(mark(), routes.stream().map(this::describe).toList());
  }

  @Override
  public LogPosition mark() {
    return at(END);
  }

  @Override
  public void checkResume(LogPosition from, List<FollowedTable> followed) {
    if (down) {
      throw UNREACHABLE.error();
    }
    if (!from.covers(at(logStart))) {
      throw LOG_LOST.error();
    }
  }

  @Override
  public Optional<LogPosition> oldestPosition() {
    return database ? Optional.of(at(logStart)) : Optional.empty();
  }

  /** Each position stands for a gibibyte of log. */
  @Override
  public long heldBytes(LogPosition held, LogPosition reached) {
    return (((NumberedPosition) reached).number() - ((NumberedPosition) held).number()) << 30;
  }

  @Override
  public boolean failedOverSince(LogPosition position) {
    return failedOver;
  }

  @Override
  public void awaitVisible(LogPosition position) {}

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    return ChunkPlan.WHOLE;
  }

  @Override
  public LogReader openLog(LogPosition from, List<FollowedTable> followed) {
    throw readsNoRows();
  }

  @Override
  public ChunkReader openChunkReader() {
    throw readsNoRows();
  }

  @Override
  public Optional<ConsistentCopy> openConsistentCopy(
      SourceTable table, ChunkSizing sizing, Duration timeout) {
    throw readsNoRows();
  }

  @Override
  public void close() {}

  private SourceTable describe(TableRoute route) {
    if (unreadable.contains(route.source())) {
      throw NO_GRANT.error(route.source());
    }
    TableSchema all = SamplePipeline.schemaOf(route);
    List<Column> columns =
        all.columns().stream()
            .filter(column -> !route.selection().columnExclude().contains(column.name()))
            .toList();
    return new SourceTable(route.source(), new TableSchema(columns, all.key()), "{}");
  }

  private static AssertionError readsNoRows() {
    return new AssertionError("the coordinator reads no rows");
  }
}
