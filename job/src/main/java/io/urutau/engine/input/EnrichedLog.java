package io.urutau.engine.input;

import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import io.urutau.source.Position;
import io.urutau.source.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A log whose rows are joined with their references as they are read. */
final class EnrichedLog implements LogReader {
  private final References references;
  private final List<Route> routes;
  private final SourceTable[] tables;

  /** For each table its joins, and the same again for the rows that were there before a change. */
  private final Joins[] joins;

  private final Joins[] oldJoins;
  private final LogReader log;

  /** Loads the references first, so that the log is not left waiting on its server. */
  EnrichedLog(
      Plan plan, References references, List<FollowedTable> followed, Supplier<LogReader> opening) {
    this.references = references;
    tables = followed.stream().map(FollowedTable::table).toArray(SourceTable[]::new);
    routes = Stream.of(tables).map(table -> Sources.routeOf(plan, table)).toList();
    joins = new Joins[tables.length];
    oldJoins = new Joins[tables.length];
    IntStream.range(0, tables.length).forEach(this::bind);
    log = opening.get();
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    return log.read(new Joining(listener));
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    log.checkUnlogged(new Joining(listener));
    Stream.of(joins).forEach(each -> each.report(listener::count));
  }

  @Override
  public void published(int table) {
    if (!routes.get(table).intake().filters()) {
      log.published(table);
    }
  }

  @Override
  public boolean inTransaction() {
    return log.inTransaction();
  }

  @Override
  public Position position() {
    return log.position();
  }

  @Override
  public Optional<Position> head() {
    return log.head();
  }

  @Override
  public String transaction() {
    return log.transaction();
  }

  @Override
  public Optional<Instant> commitTime() {
    return log.commitTime();
  }

  @Override
  public String phase() {
    return log.phase();
  }

  @Override
  public Optional<MessageInfo> message() {
    return log.message();
  }

  @Override
  public boolean wantsCheck() {
    return log.wantsCheck();
  }

  @Override
  public boolean isExact(int table) {
    return log.isExact(table);
  }

  @Override
  public void skipThrough(int table, Position position) {
    log.skipThrough(table, position);
  }

  @Override
  public void confirm(Position position) {
    log.confirm(position);
  }

  @Override
  public void keepAlive() {
    log.keepAlive();
  }

  @Override
  public void close() {
    log.close();
  }

  private void bind(int table) {
    joins[table] = new Joins(routes.get(table), tables[table].schema(), references);
    oldJoins[table] = new Joins(routes.get(table), tables[table].schema(), references);
  }

  private final class Joining extends ForwardingListener {
    Joining(ChangeListener next) {
      super(next, IntUnaryOperator.identity());
    }

    @Override
    public void insert(int table, Row row) {
      Row joined = joins[table].apply(row);
      if (joined != null) {
        super.insert(table, joined);
      } else {
        withdraw(table, row);
      }
    }

    @Override
    public void update(int table, @Nullable Row before, Row after) {
      Row joined = joins[table].apply(after);
      if (joined != null) {
        super.update(table, before == null ? null : oldJoins[table].pass(before), joined);
      } else {
        withdraw(table, before == null ? after : before);
      }
    }

    @Override
    public void delete(int table, Row before) {
      super.delete(table, oldJoins[table].pass(before));
    }

    @Override
    public void evolved(int table, SourceTable after, @Nullable Row oldRows) {
      joins[table].report(this::count);
      tables[table] = EnrichedSource.keepingJoins(after, tables[table]);
      bind(table);
      super.evolved(table, tables[table], oldRows);
    }

    /** An earlier version of the row may have matched, or been copied. */
    private void withdraw(int table, Row row) {
      if (!routes.get(table).recordsChanges()) {
        delete(table, row);
      }
    }
  }
}
