package io.urutau.verify;

import io.urutau.engine.shape.Provenance;
import io.urutau.engine.shape.RowShaper;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.scratch.ScratchCodes;
import io.urutau.source.SourceTable;
import io.urutau.state.Contents;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the log has done to one table since its snapshot: the keys that it touched, or something
 * that leaves no row comparable. The observer's thread fills it.
 */
final class Changes implements AutoCloseable {
  private final Route route;
  private final TableSchema schema;
  private final TableSchema compared;
  private final KeyProjection appendKeys;
  private final RowShaper shaper;
  private final Fingerprints fingerprints;
  private final EntryFile keys;
  private volatile @Nullable String upset;
  private boolean sealed;
  private boolean any;

  /** {@code compared} is the target's schema with the key to compare by. */
  Changes(Route route, Contents shown, TableSchema compared, Path folder) {
    this.route = route;
    this.compared = compared;
    appendKeys = new KeyProjection(compared);
    schema = shown.source().schema();
    shaper = new RowShaper(route, shown, Provenance.copy(shown));
    fingerprints = new Fingerprints(shown.schema());
    keys = new EntryFile(folder);
  }

  /** An insert, an update or a delete. */
  void change(@Nullable Row before, @Nullable Row after) {
    if (sealed || upset != null) {
      return;
    }
    any = true;
    try {
      if (route.keyed()) {
        touchKeys(before, after);
      } else if (!compared.key().isEmpty()) {
        touchAppendKey(before);
        touchAppendKey(after);
      } else if (after != null) {
        // Only a row that is new can be in the source and not in the snapshot.
        fingerprints.take(shaper.shape(after, "insert"), keys::add);
      }
    } catch (UrutauException e) {
      if (e.is(ScratchCodes.FAILED) || e.is(ScratchCodes.UNUSABLE)) {
        throw e;
      }
      upset("the row of a change made meanwhile cannot be told: " + e.getMessage());
    }
  }

  TableSchema compared() {
    return compared;
  }

  /** Whether any row has changed. */
  boolean any() {
    return any;
  }

  /** Whether the source's rows still have the fields that they had in the snapshot. */
  boolean fits(SourceTable next) {
    return schema.equals(next.schema());
  }

  /** Keeps the first reason why the rows cannot be compared. */
  void upset(String reason) {
    if (!sealed && upset == null) {
      upset = reason;
    }
  }

  Optional<String> upset() {
    return Optional.ofNullable(upset);
  }

  /** Nothing that happens from now on matters. */
  void seal() {
    sealed = true;
  }

  void replay(EntryFile.Entries entries) {
    keys.replay(entries);
  }

  @Override
  public void close() {
    keys.close();
  }

  private void touchAppendKey(@Nullable Row row) {
    if (row != null && compared.key().stream().noneMatch(row::isUnchanged)) {
      shaper
          .shapeFields(row, compared.key())
          .ifPresent(shaped -> keys.add(appendKeys.of(shaped), 0));
    }
  }

  private void touchKeys(@Nullable Row before, @Nullable Row after) {
    if (before != null) {
      keys.add(shaper.keyOfSource(before), 0);
    }
    if (after != null && (before == null || schema.key().stream().noneMatch(after::isUnchanged))) {
      keys.add(shaper.keyOfSource(after), 0);
    }
  }
}
