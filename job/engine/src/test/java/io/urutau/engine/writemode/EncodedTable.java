package io.urutau.engine.writemode;

import io.urutau.engine.transform.AppendChangeColumns;
import io.urutau.engine.transform.BadValue;
import io.urutau.engine.transform.TargetSchemaBuilder;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.TableInput;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.plan.WriteMode;
import io.urutau.row.JavaValues;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.TestRows;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.NumberedPosition;
import io.urutau.source.SourceTable;
import io.urutau.state.AppendState;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A table with an encoder, whose output is recorded as text. Its source has two columns. */
final class EncodedTable implements ChangeOutput {
  static final TableName NAME = new TableName("public", "t");

  final TableRoute route;
  final WriteStrategy strategy;
  final TableContents contents;
  final ChangeEncoder encoder;
  final List<String> output = new ArrayList<>();

  private EncodedTable(TableRoute route, TableSchema source, @Nullable AppendState numbering) {
    this.route = route;
    TableSchema plain = TargetSchemaBuilder.of(route, source);
    TableSchema target =
        numbering == null ? plain : AppendChangeColumns.addTo(route, plain, List.of());
    contents =
        new TableContents(
            new StoredPosition("0", "0"),
            new SourceTable(NAME, source, ""),
            target,
            "",
            true,
            null,
            numbering);
    strategy = WriteStrategy.of(route);
    encoder = strategy.newEncoder(contents, new OneTransactionLog(), this);
  }

  static EncodedTable upsert(TableSchema source, TableSelection selection) {
    return new EncodedTable(
        route(WriteMode.UPSERT, List.of("id"), selection, List.of()), source, null);
  }

  static EncodedTable upsert() {
    return upsert(TestRows.ID_AND_TEXT, TableSelection.ALL);
  }

  /** Its rows are numbered from 11 on, and the source's key is its first column. */
  static EncodedTable append(TableSelection selection) {
    return new EncodedTable(
        route(WriteMode.APPEND, List.of(), selection, List.of()),
        withoutKey(),
        new AppendState(10, 0, List.of(1)));
  }

  static EncodedTable append() {
    return append(TableSelection.ALL);
  }

  /** Its key is the metadata column {@code at}, which holds the change's position. */
  static EncodedTable idempotent() {
    List<MetadataColumn> metadata =
        List.of(new MetadataColumn(MetadataColumn.Origin.POSITION, "at"));
    return new EncodedTable(
        route(WriteMode.APPEND_IDEMPOTENT, List.of("at"), TableSelection.ALL, metadata),
        withoutKey(),
        null);
  }

  private static TableSchema withoutKey() {
    return new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());
  }

  private static TableRoute route(
      WriteMode mode, List<String> key, TableSelection selection, List<MetadataColumn> metadata) {
    return new TableRoute(
        NAME,
        NAME,
        mode,
        key,
        List.of(),
        true,
        1,
        selection,
        metadata,
        TablePolicies.defaults(mode),
        TableInput.LOG);
  }

  /** A row of the source. */
  Row row(Object... values) {
    return TestRows.pack(contents.source().schema(), TestRows.row(values));
  }

  @Override
  public void append(Row row) {
    output.add("append " + values(row));
  }

  @Override
  public void put(Row key, Row row) {
    output.add("put " + key(key) + " " + values(row));
  }

  @Override
  public void remove(Row key) {
    output.add("remove " + key(key));
  }

  @Override
  public void move(Row oldKey, Row key, Row row) {
    output.add("move " + key(oldKey) + " " + key(key));
  }

  @Override
  public void nulled(BadValue value) {
    output.add("nulled " + value.column().name());
  }

  private String key(Row key) {
    return JavaValues.show(key, contents.schema().keyColumns());
  }

  private String values(Row row) {
    return JavaValues.of(row, contents.schema().columns()).toString();
  }

  /** A log that is always in the transaction at position 7. */
  private static final class OneTransactionLog implements LogReader {
    @Override
    public void follow(List<FollowedTable> tables) {}

    @Override
    public void unfollow(int table) {}

    @Override
    public String transaction() {
      return "7";
    }

    @Override
    public boolean read(ChangeListener listener) {
      return false;
    }

    @Override
    public boolean inTransaction() {
      return true;
    }

    @Override
    public LogPosition position() {
      return new NumberedPosition(7);
    }

    @Override
    public Optional<Instant> commitTime() {
      return Optional.empty();
    }

    @Override
    public void checkUnlogged(ChangeListener listener) {}

    @Override
    public void skipThrough(int table, LogPosition position) {}

    @Override
    public void confirm(LogPosition position) {}

    @Override
    public void keepAlive() {}

    @Override
    public void close() {}
  }
}
