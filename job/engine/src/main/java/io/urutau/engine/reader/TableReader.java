package io.urutau.engine.reader;

import io.urutau.engine.cascade.CascadeContext;
import io.urutau.engine.cascade.TableCascades;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.plan.TablePolicies;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.SourceTable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The parts that a log stream has for each of its tables. They move between streams together. */
record TableReader(
    StreamedTable table, TableEventHandler events, TableCascades cascades, ColumnRewrite rewrite) {
  static TableReader of(ReaderContext context, TableAssignment assignment) {
    StreamedTable table = new StreamedTable(context, assignment);
    TableEventHandler events = new TableEventHandler(context, table);
    CascadeContext forCascades =
        new CascadeContext(
            events, context.source(), context.sink(), context.run().scratch(), table::keepAlive);
    return new TableReader(
        table,
        events,
        new TableCascades(forCascades, assignment.route()),
        new ColumnRewrite(context.sink(), table));
  }

  /** See {@link ChangeListener#evolved}. */
  void evolved(SourceTable next, @Nullable Row oldRows) {
    events.evolved(next, oldRows);
    cascades.evolved(next.schema());
  }

  /** See {@link ChangeListener#truncate}. */
  void truncate() {
    if (table.route().policies().onTruncate() == TablePolicies.OnTruncate.PROPAGATE) {
      cascades.truncate();
    }
    events.truncate();
  }

  /** Sends the table its share in a commit boundary, and returns whether it has one. */
  boolean sendBoundary(BoundaryScheduler.ScheduledBoundary boundary, Instant asOf) {
    boolean sent = table.sendBoundary(boundary, asOf, boundary.publish().contains(table.id()));
    if (sent) {
      cascades.boundary(boundary.number());
      rewrite.boundarySent(boundary.number());
    }
    return sent;
  }

  /** Ends this generation of the table, and tells its writers so. */
  void close() {
    release();
    table.batcher().end();
  }

  /** Stops the table and frees its scratch files. */
  void release() {
    cascades.close();
    table.release();
  }
}
