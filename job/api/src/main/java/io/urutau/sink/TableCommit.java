package io.urutau.sink;

import io.urutau.row.ColumnType;
import io.urutau.state.TableState;
import java.util.List;

/**
 * All that one commit does to a table: new rows, deletes and the next state.
 *
 * <p>While the table has a copy in progress, chunks and segments are only staged. The first commit
 * whose {@code next} has no copy publishes them. The staged rows and that commit's own segments
 * then replace all rows that readers saw, and its schema replaces the old one. The log wins over
 * the copy, whichever came first: a key in any staged segment removes every chunk row with that
 * key.
 *
 * <p>The schema of {@code next} may differ from the table's. While a copy is staged it may only
 * have more columns, and only if {@link Sink#addsColumnsToCopies}. The table then evolves in this
 * commit. Columns are matched by id, and may be added, renamed, moved, dropped, or widened as
 * {@link ColumnType#widensTo} allows. An append table keeps the values of a dropped column.
 *
 * @param chunks what {@link TableWriter#finish} returned for each finished chunk of the copy
 * @param truncate whether all rows are removed before the segments are applied; never true while a
 *     copy is staged
 * @param segments the changes from the log, in order
 * @param defaults the values of added columns in existing rows; only given if {@link
 *     StoredTable#holdsDefaults} is true
 * @param next the state that is stored with the rows
 */
public record TableCommit(
    List<byte[]> chunks,
    boolean truncate,
    List<LogSegment> segments,
    List<ColumnDefault> defaults,
    TableState next) {
  public TableCommit(List<byte[]> chunks, List<LogSegment> segments, TableState next) {
    this(chunks, false, segments, List.of(), next);
  }
}
