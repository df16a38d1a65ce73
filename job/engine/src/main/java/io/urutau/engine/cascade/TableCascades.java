package io.urutau.engine.cascade;

import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.source.CascadeAction;
import io.urutau.source.CascadingForeignKeys;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogPosition;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Adds to one table the deletes and updates that its foreign keys made without logging them. It has
 * to be told of everything else that happens to the table's rows.
 */
public final class TableCascades implements AutoCloseable {
  private final CurrentChildRows childRows;
  private final ChildTableCascader cascader;

  public TableCascades(CascadeContext context, TableRoute route) {
    childRows = new CurrentChildRows(context, route);
    cascader = new ChildTableCascader(context, childRows);
  }

  /** Notes an insert, an update or a delete from the log. Each row is either whole or null. */
  public void change(@Nullable Row before, @Nullable Row after) {
    childRows.change(before, after);
  }

  /** Notes that the target is emptied. */
  public void truncate() {
    childRows.truncate();
  }

  /** Notes the source's columns from here on. */
  public void evolved(TableSchema schema) {
    childRows.setForeignKeys(childRows.foreignKeys(), schema);
  }

  /** Notes that the table's changes so far belong to the commit boundary with this number. */
  public void boundary(long number) {
    childRows.boundary(number);
  }

  /** Notes that the table's commit boundaries up to this one are committed. */
  public void committed(long number) {
    childRows.committed(number);
  }

  /**
   * Whether a copy whose chunks are all stored reflects every cascade up to this position. If it
   * may have missed one, this corrects it, and returns false until enough of the log has been read
   * for that.
   */
  public boolean isReadyToPublish(LogPosition position) throws InterruptedException {
    return cascader.isReadyToPublish(position);
  }

  /** See {@link ChangeListener#foreignKeys}. */
  public void foreignKeys(CascadingForeignKeys keys) {
    cascader.setForeignKeys(keys);
  }

  /** See {@link ChangeListener#cascade}. */
  public boolean cascade(CascadeAction action, BiConsumer<Row, @Nullable Row> changed) {
    return cascader.apply(action, changed);
  }

  /** See {@link ChangeListener#expect}. */
  public void expect(Row before, String what) {
    cascader.expect(before, what);
  }

  @Override
  public void close() {
    childRows.close();
  }
}
