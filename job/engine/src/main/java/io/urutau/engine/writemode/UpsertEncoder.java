package io.urutau.engine.writemode;

import io.urutau.engine.transform.BadValue;
import io.urutau.engine.transform.CastKeySpellingCheck;
import io.urutau.engine.transform.RowOrigin;
import io.urutau.engine.transform.RowTransformer;
import io.urutau.engine.transform.SourceValueText;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.error.UrutauException;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.source.LogReader;
import io.urutau.state.TableContents;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Encodes each change as the new row of its key, or as the removal of that key. */
final class UpsertEncoder implements ChangeEncoder {
  private final TableRoute route;
  private final RowOrigin origin;
  private final ChangeOutput output;
  private final UncorrectedRows uncorrected = new UncorrectedRows();

  /** Those of the row that is being encoded, unless the spec has them become null. */
  private final List<BadValue> badValues = new ArrayList<>();

  private TableSchema source;
  private RowTransformer newRows;

  /** A transformer reuses its buffers, so holding both keys of an update takes a second one. */
  private RowTransformer oldKeys;

  private CastKeySpellingCheck spellings;
  private boolean learnedSpellings;

  UpsertEncoder(TableRoute route, TableContents contents, LogReader log, ChangeOutput output) {
    this.route = route;
    this.output = output;
    // The target has no column _seq, so nothing asks for a number.
    origin = RowOrigin.stream(log, () -> 0);
    useColumnsOf(contents);
  }

  @Override
  public void insert(Row row) {
    put("insert", null, row);
  }

  @Override
  public void update(@Nullable Row before, Row after) {
    put("update", before, after);
  }

  private void put(String operation, @Nullable Row before, Row after) {
    Row oldKey = before == null ? null : keyInTarget(before);
    Row row;
    badValues.clear();
    try {
      row = newRows.transform(after, operation);
    } catch (UrutauException e) {
      uncorrected.putBadKey(badKey(after, e), e);
      remove(oldKey);
      return;
    }

    learnedSpellings |= spellings.accept(after);
    Row key = newRows.key(row);
    uncorrected.put(oldKey == null ? key : oldKey, key, source, after, badValues);
    badValues.clear();

    if (oldKey == null || oldKey.sameBytes(key)) {
      if (before != null && oldKey == null && !row.isComplete()) {
        // The unchanged values are those of a row with a bad key, which was never written.
        throw SinkCodes.ROW_MISSING.error(route.target());
      }
      output.put(key, row);
    } else if (row.isComplete()) {
      output.remove(oldKey);
      output.put(key, row);
    } else {
      output.move(oldKey, key, row);
    }
  }

  @Override
  public void delete(Row before) {
    remove(keyInTarget(before));
  }

  private void remove(@Nullable Row key) {
    if (key != null) {
      uncorrected.remove(key);
      output.remove(key);
    }
  }

  /** Returns null if the old row's key does not fit, so that the target cannot have that row. */
  private @Nullable Row keyInTarget(Row before) {
    try {
      return oldKeys.keyOfSource(before);
    } catch (UrutauException e) {
      uncorrected.removeBadKey(badKey(before, e));
      return null;
    }
  }

  /** Returns the text of a key that does not fit. Any other failure is thrown again. */
  private List<String> badKey(Row row, UrutauException failure) {
    if (!failure.is(TransformCodes.VALUE_UNFIT) || !SourceValueText.identifiesKey(source, row)) {
      throw failure;
    }
    return SourceValueText.ofKey(source, row);
  }

  @Override
  public Optional<UrutauException> uncorrectedRow() {
    return uncorrected.oldest();
  }

  @Override
  public void truncated() {
    uncorrected.clear();
  }

  @Override
  public void restore(Row targetRow) {
    output.put(newRows.key(targetRow), targetRow);
  }

  @Override
  public void useColumnsOf(TableContents next) {
    source = next.source().schema();
    uncorrected.keepColumnsOf(source);
    newRows =
        new RowTransformer(
            route,
            next,
            origin,
            route.policies().nullBadValues() ? output::nulled : badValues::add);
    oldKeys = new RowTransformer(route, next, origin);
    spellings = new CastKeySpellingCheck(route, next);
    learnedSpellings = false;
  }

  @Override
  public TableContents stamp(TableContents contents) {
    return learnedSpellings ? spellings.stamp(contents) : contents;
  }

  @Override
  public void reportReplaced(Consumer<MetricSample> metrics) {
    newRows.reportReplaced(metrics);
  }
}
