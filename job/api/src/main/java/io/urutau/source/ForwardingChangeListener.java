package io.urutau.source;

import io.urutau.error.UrutauException;
import io.urutau.metrics.MetricSample;
import io.urutau.row.Row;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Passes every call on to another listener, and maps each table index through a function on the
 * way. A subclass overrides the calls that it changes.
 */
public class ForwardingChangeListener implements ChangeListener {
  private final ChangeListener next;
  private final IntUnaryOperator tableIndexes;

  public ForwardingChangeListener(ChangeListener next, IntUnaryOperator tableIndexes) {
    this.next = next;
    this.tableIndexes = tableIndexes;
  }

  @Override
  public void insert(int table, Row row) {
    next.insert(tableIndexes.applyAsInt(table), row);
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    next.update(tableIndexes.applyAsInt(table), before, after);
  }

  @Override
  public void delete(int table, Row before) {
    next.delete(tableIndexes.applyAsInt(table), before);
  }

  @Override
  public void skippedDelete(int table) {
    next.skippedDelete(tableIndexes.applyAsInt(table));
  }

  @Override
  public void truncate(int table) {
    next.truncate(tableIndexes.applyAsInt(table));
  }

  @Override
  public void possiblyTruncated(int table, String what) {
    next.possiblyTruncated(tableIndexes.applyAsInt(table), what);
  }

  @Override
  public void evolved(int table, SourceTable after, @Nullable Row oldRows) {
    next.evolved(tableIndexes.applyAsInt(table), after, oldRows);
  }

  @Override
  public void rewritten(int table, String what) {
    next.rewritten(tableIndexes.applyAsInt(table), what);
  }

  @Override
  public void cascaded(int table, String what) {
    next.cascaded(tableIndexes.applyAsInt(table), what);
  }

  @Override
  public void primaryKey(int table, List<Integer> columns) {
    next.primaryKey(tableIndexes.applyAsInt(table), columns);
  }

  @Override
  public void foreignKeys(int table, CascadingForeignKeys keys) {
    next.foreignKeys(tableIndexes.applyAsInt(table), keys);
  }

  @Override
  public boolean cascade(int table, CascadeAction action, BiConsumer<Row, @Nullable Row> changed) {
    return next.cascade(tableIndexes.applyAsInt(table), action, changed);
  }

  @Override
  public void expect(int table, Row before, String what) {
    next.expect(tableIndexes.applyAsInt(table), before, what);
  }

  @Override
  public void dropped(int table) {
    next.dropped(tableIndexes.applyAsInt(table));
  }

  @Override
  public void altered(int table, String what) {
    next.altered(tableIndexes.applyAsInt(table), what);
  }

  @Override
  public boolean renamed(int table, SourceTable after) {
    return next.renamed(tableIndexes.applyAsInt(table), after);
  }

  @Override
  public void failed(int table, UrutauException error) {
    next.failed(tableIndexes.applyAsInt(table), error);
  }

  @Override
  public void count(MetricSample sample) {
    next.count(sample);
  }

  @Override
  public void deadLetter(int table, DeadLetter letter) {
    next.deadLetter(tableIndexes.applyAsInt(table), letter);
  }
}
