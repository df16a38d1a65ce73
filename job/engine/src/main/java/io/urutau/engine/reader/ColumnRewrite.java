package io.urutau.engine.reader;

import io.urutau.engine.transform.RowWidener;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.source.TargetRewriter;
import java.util.Optional;

/**
 * Widens one target's columns by rewriting its rows, for a source that cannot be copied again. It
 * does the work of {@link TargetRewriter}.
 *
 * <p>Once all of the table's changes are committed, its rows are read from the target and sent to
 * its writers after a truncation. One commit then holds the truncation, the new columns and the
 * rows, so a crash leaves the table as it was.
 */
final class ColumnRewrite {
  private static final Log LOG = Log.of(ColumnRewrite.class);

  private final Sink sink;
  private final StreamedTable table;

  /** The commit boundary that the table was last sent. */
  private long lastBoundary;

  private boolean preparing;

  ColumnRewrite(Sink sink, StreamedTable table) {
    this.sink = sink;
    this.table = table;
  }

  /** Whether the rewrite waits for a commit boundary that has not been sent yet. */
  boolean needsBoundary() {
    return preparing && table.batcher().changed() && table.isExact();
  }

  void boundarySent(long number) {
    lastBoundary = number;
  }

  /** See {@link TargetRewriter#prepareRewrite}. */
  TargetRewriter.Readiness prepare() {
    Optional<UrutauException> badRow = table.encoder().uncorrectedRow();
    if (badRow.isPresent()) {
      // The log waits for the rewrite, so the row's correction would never be read.
      throw badRow.get();
    }

    preparing = !table.isMuted() && !table.isCopying();
    if (preparing && (table.batcher().changed() || table.window().lastCommitted() < lastBoundary)) {
      return TargetRewriter.Readiness.NOT_YET;
    }
    preparing = preparing && sink.canRewrite(table.route());
    return preparing ? TargetRewriter.Readiness.READY : TargetRewriter.Readiness.IMPOSSIBLE;
  }

  /**
   * See {@link TargetRewriter#rewrite}.
   *
   * @param evolve switches the table to its new columns
   */
  void rewrite(Runnable evolve) {
    preparing = false;
    TableRoute route = table.route();
    TableChangeBatcher batcher = table.batcher();
    StoredTable stored = committed(route, batcher);
    TableSchema before = batcher.contents().schema();
    evolve.run();
    if (table.isMuted() || stored.snapshot() == null) {
      return;
    }
    LOG.info("{}: rewriting its rows, because a column needs a wider type", route.target());
    RowWidener widener =
        new RowWidener(
            before,
            batcher.contents().schema(),
            column ->
                SinkCodes.OLD_VALUE_UNFIT.error(column.name(), route.target(), column.type()));
    batcher.truncate();
    sink.scan(route, stored, row -> table.restore(widener.widen(row)));
  }

  private StoredTable committed(TableRoute route, TableChangeBatcher batcher) {
    if (!batcher.changed()
        && sink.find(route) instanceof TargetLookup.Managed managed
        && managed.stored().state().followed().position().equals(batcher.contents().position())) {
      return managed.stored();
    }
    // The table's next start reads the target's state again, and finds out what has happened to it.
    throw SinkCodes.MOVED.error(route.target());
  }
}
