package io.urutau.engine.cascade;

import io.urutau.engine.input.InitialLoad;
import io.urutau.row.Row;
import io.urutau.source.CascadeAction;
import io.urutau.source.CascadingForeignKeys;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.state.TableContents;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns each foreign key action on one child table into deletes and updates of its rows. */
final class ChildTableCascader {
  private final CascadeContext context;
  private final CascadeTarget target;

  private final CurrentChildRows childRows;
  private @Nullable CopyCascadeCorrector corrector;

  /**
   * The repair reason that {@link #expect} gives a copy. It means that the copy is unchecked,
   * whereas a cascade's reason means that it is probably wrong.
   */
  private TableContents.@Nullable RepairReason uncheckedKeys;

  /** Whether the copy is to be published as it is, and compared with the source afterwards. */
  private boolean repairDeferred;

  ChildTableCascader(CascadeContext context, CurrentChildRows childRows) {
    this.context = context;
    this.target = context.target();

    this.childRows = childRows;
  }

  void setForeignKeys(CascadingForeignKeys next) {
    if (missedCascades()
        && !childRows.foreignKeys().keys().isEmpty()
        && !next.equals(childRows.foreignKeys())) {
      target.cascaded("its foreign keys changed during its copy");
    }
    childRows.setForeignKeys(next, target.contents().source().schema());
  }

  /** See {@link ChangeListener#cascade}. */
  boolean apply(CascadeAction action, BiConsumer<Row, @Nullable Row> changed) {
    ForeignKeyProjection projection = childRows.projection();
    if (target.isMuted()) {
      return false;
    }
    if (projection == null || (target.isCopying() && setsValues(action))) {
      return reportUnknown(action.what());
    }
    if (target.isCopying() && corrector == null) {
      target.setRepairReason(new TableContents.RepairReason(action.what()));
      return false;
    }
    ForeignKeyIndex index =
        corrector != null || target.contents().repairReason() == null
            ? childRows.index(false)
            : null;
    int key = action.foreignKey();
    byte[] referenced =
        Objects.requireNonNull(projection.comparableValues(action.referenced(), key));
    if (index == null) {
      return reportUnknown(action.what());
    }
    if (referenced.length == 0
        || index.nextReferencing(key, ForeignKeyProjection.NOT_COMPARABLE, 0) != null) {
      return reportUnknown(action.what() + ", by text that only the server can compare");
    }
    // Rows are looked up one at a time, because in a table that references itself each change can
    // cascade to further rows.
    for (ForeignKeyIndex.IndexEntry entry = index.nextReferencing(key, referenced, 0);
        entry != null;
        entry = index.nextReferencing(key, referenced, entry.id())) {
      if (!apply(action, projection, entry, changed)) {
        return reportUnknown(action.what());
      }
      context.whileWaiting().run();
    }
    return true;
  }

  private boolean apply(
      CascadeAction action,
      ForeignKeyProjection projection,
      ForeignKeyIndex.IndexEntry entry,
      BiConsumer<Row, @Nullable Row> changed) {
    Row before = entry.reference();
    Row replacement = action.replacement();
    Row source = corrector == null ? null : entry.source();
    if (replacement == null) {
      if (source != null
          && projection.referencedValues(projection.toReference(source), action.foreignKey())
              == null) {
        // The source still has the row, with null in this foreign key. A SET NULL that the copy
        // missed may have saved it from this delete.
        return false;
      }
      delete(projection.toWhole(before, null));
      changed.accept(before, null);
    } else if (corrector == null || entry.checked() || source != null) {
      boolean missedNulls =
          source != null && projection.onlyLosesValues(before, projection.toReference(source));
      Row after =
          projection.replace(
              source != null && missedNulls ? projection.toReference(source) : before,
              action.foreignKey(),
              replacement);
      update(projection.toWhole(before, null), projection.toWhole(after, source));
      changed.accept(before, after);
    }
    // In the remaining case the source no longer has the row, and the corrector deletes it before
    // the copy is published.
    return true;
  }

  /**
   * See {@link ChangeListener#expect}. A copy is checked once, before it is published. If the
   * table's rows cannot be looked up, it gets a throttled repair instead.
   */
  void expect(Row before, String what) {
    boolean copying = target.isCopying();
    boolean hasReason = target.contents().repairReason() != null;
    if (target.isMuted() || (!copying && hasReason)) {
      return;
    }
    if (copying && corrector == null) {
      if (uncheckedKeys == null) {
        uncheckedKeys = new TableContents.RepairReason(what);
      }
      if (!hasReason) {
        target.setRepairReason(uncheckedKeys);
      }
      return;
    }
    ForeignKeyProjection projection = childRows.projection();
    ForeignKeyIndex index = childRows.index(false);
    if (projection == null || index == null) {
      target.repairLater(what);
      return;
    }
    ForeignKeyIndex.IndexEntry entry = index.get(projection.keyOfWhole(before));
    if (entry == null || !entry.reference().sameBytes(projection.toReference(before))) {
      target.rewritten(what);
    }
  }

  /**
   * Whether the table's copy reflects every cascade up to this position. This may read the whole
   * source table.
   */
  boolean isReadyToPublish(LogPosition position) throws InterruptedException {
    TableContents.RepairReason repairReason = target.contents().repairReason();
    if (repairReason == null
        || !missedCascades()
        || (repairDeferred && repairReason.equals(uncheckedKeys))) {
      return true;
    }
    if (corrector == null) {
      ForeignKeyProjection projection = childRows.projection();
      ForeignKeyIndex index = childRows.index(true);
      if (projection == null || index == null) {
        if (!repairReason.equals(uncheckedKeys)) {
          return reportUnknown(repairReason.reason());
        }
        // A new copy of a busy table would be just as unchecked, so none would ever be published.
        repairDeferred = true;
        target.repairLater(repairReason.reason());
        return true;
      }
      InitialLoad.copierOf(context.source()).awaitVisible(position);
      corrector =
          new CopyCascadeCorrector(
              index,
              projection,
              context.source(),
              target.contents().source(),
              childRows.foreignKeys().keys().stream()
                  .anyMatch(CascadingForeignKeys.CascadingKey::setsNull),
              context.whileWaiting());
    }
    if (!position.covers(corrector.end())) {
      return false;
    }
    if (!corrector.correct(this::delete, row -> update(null, row))) {
      return reportUnknown(repairReason.reason());
    }
    corrector = null;
    target.setRepairReason(null);
    return true;
  }

  private boolean missedCascades() {
    return target.isCopying() && !target.isMuted() && target.contents().repairReason() != null;
  }

  private static boolean setsValues(CascadeAction action) {
    Row replacement = action.replacement();
    return replacement != null
        && !IntStream.range(0, replacement.fields()).allMatch(replacement::isNull);
  }

  private void delete(Row before) {
    childRows.change(before, null);
    target.delete(before);
  }

  private void update(@Nullable Row before, Row after) {
    childRows.change(before, after);
    target.update(before, after);
  }

  private boolean reportUnknown(String what) {
    target.cascaded(what);
    return false;
  }
}
