package io.urutau.source;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A source's log of committed changes, and the positions in that log. */
public interface ChangeLog {
  /**
   * Parses a {@link LogPosition#token}. Any other text fails with {@link SourceCodes#BAD_POSITION}.
   */
  LogPosition parse(String token);

  /**
   * Makes the server log the changes of these tables and keep that log for the pipeline, and
   * describes the tables. On Postgres, for example, this creates the slot and the publication.
   *
   * <p>Tables that were attached earlier stay attached, and a reader may be reading the log
   * meanwhile. If one table cannot be attached, this throws an error whose scope is that table. The
   * engine then finds the table by trying smaller lists.
   *
   * @param resuming true if some table goes on from a stored position. A lost log, such as a
   *     dropped slot, must then not be created again. If false, whatever is lost or invalid is
   *     created again
   */
  AttachedTables attach(List<TableRoute> routes, boolean resuming);

  /**
   * Undoes {@link #attach} for every table that is not one of these. What cannot be undone now, for
   * example because a table is locked, is left for the next call.
   */
  default void detachOthers(Set<TableName> kept) {}

  /**
   * Returns a position that covers every transaction that was committed before this call. A log
   * reader must reach it promptly, even if nothing else is written to the source.
   */
  LogPosition mark();

  /**
   * Checks that this is the server that the tables came from, and that its log still has every
   * change to them after {@code from}. It changes nothing.
   */
  void checkResume(LogPosition from, List<FollowedTable> tables);

  /**
   * Returns the earliest position from which the log can still be read. It is empty if that is not
   * known, or not the same for all tables. A table that stood still at an earlier position is
   * repaired from the source if it can be.
   */
  default Optional<LogPosition> oldestPosition() {
    return Optional.empty();
  }

  /**
   * Whether a failover after this position may have undone transactions whose rows a copy has
   * already read.
   */
  default boolean failedOverSince(LogPosition position) {
    return false;
  }

  /**
   * Opens a reader of the log after {@code from}. If an older run still reads the log, this takes
   * the log from it.
   */
  LogReader openLog(LogPosition from, List<FollowedTable> tables);

  /**
   * Opens a reader for tables that have fallen behind the pipeline's own reader. It reports exactly
   * what a reader from {@link #openLog} would, takes nothing from that reader, and leaves no
   * lasting change in the source. {@link LogReader#confirm} is never called on it.
   *
   * <p>The default is right only if {@link #openLog} takes nothing from another reader.
   */
  default LogReader openCatchUp(LogPosition from, List<FollowedTable> tables) {
    return openLog(from, tables);
  }

  /**
   * Returns how much more log the server keeps if the pipeline confirms only {@code held}, and not
   * {@code reached}. It is 0 for a server that keeps its log by age or size, whatever is confirmed.
   * This must not query the server.
   */
  default long heldBytes(LogPosition held, LogPosition reached) {
    return 0;
  }

  /**
   * Opens a second reader, for {@code urutau verify}. It must not affect the pipeline, whether that
   * is running or stopped, and must leave no lasting change in the source.
   *
   * <p>The reader starts after {@code from}, or after the pipeline's confirmed position if that is
   * later. Only keys matter to the caller, so rows may have unchanged fields. {@link
   * LogReader#confirm} is never called on it.
   *
   * <p>The default is right only if {@link #openLog} takes nothing from another reader.
   */
  default LogReader observe(LogPosition from, List<FollowedTable> tables) {
    return openLog(from, tables);
  }

  /**
   * Adapts a description that was made at {@code describedAt}, so that the table's log can be read
   * from an earlier position. If the reader then finds that the columns changed before {@code
   * describedAt}, it reports {@link ChangeListener#altered}.
   *
   * <p>The default is right if each change can be decoded without knowing when the description was
   * made.
   */
  default SourceTable backdated(SourceTable table, LogPosition describedAt) {
    return table;
  }
}
