package io.urutau.engine.cascade;

import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.state.TableContents;
import org.jspecify.annotations.Nullable;

/** A table that receives the log's changes, in its state at the log reader's position. */
public interface CascadeTarget {
  /** The state that the table's next commit will store. */
  TableContents contents();

  boolean isCopying();

  /** Whether the table's changes are dropped, because a new copy will hold them. */
  boolean isMuted();

  void update(@Nullable Row before, Row after);

  void delete(Row before);

  /** See {@link ChangeListener#cascaded}. */
  void cascaded(String what);

  /** See {@link ChangeListener#rewritten}. */
  void rewritten(String what);

  /**
   * Has the next commit store why some of the table's rows may be wrong. Null clears the reason.
   */
  void setRepairReason(TableContents.@Nullable RepairReason repairReason);

  /**
   * Like {@link #setRepairReason}, for a reason that any later change may give again. The repair is
   * throttled, and a copy that is under way is published first.
   */
  void repairLater(String reason);
}
