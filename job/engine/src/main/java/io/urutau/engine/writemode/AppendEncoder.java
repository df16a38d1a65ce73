package io.urutau.engine.writemode;

import io.urutau.engine.transform.RowOrigin;
import io.urutau.engine.transform.RowTransformer;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.source.LogReader;
import io.urutau.state.TableContents;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Encodes each change, even a delete, as a row of its own. If the target has a key, the row
 * replaces an earlier one with that key.
 */
final class AppendEncoder implements ChangeEncoder {
  private final TableRoute route;
  private final AppendSequencer sequencer;
  private final RowOrigin origin;
  private final ChangeOutput output;
  private final boolean targetHasKey;
  private RowTransformer transformer;

  AppendEncoder(TableRoute route, TableContents contents, LogReader log, ChangeOutput output) {
    this.route = route;
    this.output = output;
    sequencer = new AppendSequencer(route, contents);
    origin = RowOrigin.stream(log, sequencer::nextSeq);
    targetHasKey = contents.schema().hasKey();
    transformer = newTransformer(contents);
  }

  @Override
  public void insert(Row row) {
    emit(transformer.transform(row, "insert"));
  }

  @Override
  public void update(@Nullable Row before, Row after) {
    emit(transformer.transform(after, "update"));
  }

  @Override
  public void delete(Row before) {
    if (!route.selection().skipDeletes()) {
      emit(transformer.transform(before, "delete"));
    }
  }

  /** A change of the source's key is split, so that the old key's last row records a delete. */
  @Override
  public boolean splitsUpdate(Row before, Row after) {
    return sequencer.changesKey(before, after);
  }

  @Override
  public void restore(Row targetRow) {
    emit(targetRow);
  }

  private RowTransformer newTransformer(TableContents contents) {
    return new RowTransformer(
        route, contents, origin, RowTransformer.refusingUnlessNulled(route, output::nulled));
  }

  private void emit(Row row) {
    if (targetHasKey) {
      output.put(transformer.key(row), row);
    } else {
      output.append(row);
    }
  }

  @Override
  public void useColumnsOf(TableContents next) {
    transformer = newTransformer(next);
    sequencer.useColumnsOf(next);
  }

  @Override
  public void truncateIgnored() {
    sequencer.truncateIgnored();
  }

  @Override
  public boolean primaryKey(List<Integer> columnIds, TableContents contents) {
    return sequencer.watchKey(columnIds, contents);
  }

  @Override
  public TableContents stamp(TableContents contents) {
    return sequencer.stamp(contents);
  }

  @Override
  public void reportReplaced(Consumer<MetricSample> metrics) {
    transformer.reportReplaced(metrics);
  }
}
