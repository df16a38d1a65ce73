package io.urutau.source.postgres.catalog;

import io.urutau.plan.TableName;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.postgres.catalog.CatalogTable.Attribute;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Works out a table's next definition after DDL: either the one that the catalog shows now, or an
 * intermediate one that the log shows. It throws {@link ResyncRequiredException} if the rows
 * already in the target cannot follow the change.
 */
public final class TableDefinitionEvolver {
  private static final ColumnType TEXT = ColumnType.of(Kind.STRING);
  private static final ColumnType BYTES = ColumnType.of(Kind.BINARY);

  private final PostgresTableDefinition known;
  private final CatalogTable live;
  private final PostgresTypeMapping types;

  public TableDefinitionEvolver(PostgresTableDefinition known, CatalogTable live) {
    this.known = known;
    this.live = live;
    this.types = new PostgresTypeMapping(live);
  }

  /**
   * Tells why rows that are read now would not match a definition, for example because a column was
   * dropped. It is empty if they would match. An added column does not count, since it is not read.
   */
  public static Optional<String> difference(
      TableName name, PostgresTableDefinition known, CatalogTable live) {
    if (!live.name().equals(name)) {
      return Optional.of("it was renamed to " + live.name());
    }
    PostgresTableDefinition now;
    try {
      now = new TableDefinitionEvolver(known, live).toCurrent();
    } catch (ResyncRequiredException e) {
      return Optional.of(e.reason());
    }
    for (PostgresColumnDefinition was : known.usedFields()) {
      PostgresColumnDefinition is = now.field(was.number()).orElse(null);
      if (is == null) {
        return Optional.of("column " + was.name() + " was dropped");
      }
      if (was.replicated() && !is.name().equals(was.name())) {
        return Optional.of("column " + was.name() + " was renamed to " + is.name());
      }
      if (!is.hasType(was.type(), was.modifier()) || !is.rowType().equals(was.rowType())) {
        return Optional.of("column " + was.name() + " changed its type");
      }
    }
    return Optional.empty();
  }

  /**
   * Names a replicated column that the table has gained, if it has no other {@link #difference}.
   */
  public static Optional<String> addedColumn(PostgresTableDefinition known, CatalogTable live) {
    return new TableDefinitionEvolver(known, live)
        .toCurrent().replicated().stream()
            .filter(field -> field.number() > known.lastNumber())
            .map(PostgresColumnDefinition::name)
            .findFirst();
  }

  /** Returns the definition that matches the catalog now. */
  PostgresTableDefinition toCurrent() {
    List<PostgresColumnDefinition> fields =
        live.attributes().stream().map(column -> field(ObservedColumn.of(column), true)).toList();
    PostgresTableDefinition next = checked(known.with(fields, live.lastNumber()));
    return next.with(CatalogBaseline.of(live, next.usedFields()));
  }

  /**
   * Returns the definition with the columns that the log lists for a row, and the generated columns
   * that the log leaves out.
   */
  PostgresTableDefinition toLogged(List<ObservedColumn> logged) {
    Map<Integer, ObservedColumn> columns = new TreeMap<>();
    logged.forEach(column -> columns.put(column.number(), column));
    int last = columns.keySet().stream().reduce(known.lastNumber(), Math::max);
    for (Attribute column : live.attributes()) {
      if (column.number() <= last) {
        columns.putIfAbsent(
            column.number(),
            known
                .field(column.number())
                .map(PostgresColumnDefinition::toObserved)
                .orElse(ObservedColumn.of(column)));
      }
    }
    return checked(
        known.with(columns.values().stream().map(column -> field(column, false)).toList(), last));
  }

  /**
   * Returns the values that existing rows have in the newly added columns, or null if all are null.
   */
  @Nullable Row oldRows(PostgresTableDefinition next) {
    List<PostgresColumnDefinition> replicated = next.replicated();
    RowBuilder row = new RowBuilder().begin(replicated.size());
    boolean any = false;
    for (int index = 0; index < replicated.size(); index++) {
      if (replicated.get(index).number() > known.lastNumber()) {
        any |= setOldValue(replicated.get(index), row, index);
      }
    }
    return any ? row.row() : null;
  }

  /**
   * Sets the value that existing rows have in a new column, and returns false if that is null.
   *
   * <p>The server keeps a constant default in each leaf's catalog entry, until a rewrite puts it
   * into the rows. Partitions that were attached since are ignored, because they may have got the
   * column separately, with another default.
   */
  private boolean setOldValue(PostgresColumnDefinition field, RowBuilder row, int index) {
    Attribute column = live.attribute(field.number()).orElseThrow();
    List<String> values =
        live.leaves().stream()
            .filter(leaf -> !known.baseline().lacks(leaf) || wasCreatedUnderKnownParent(leaf))
            .map(leaf -> leaf.oldValues().get(column.name()))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    if (values.size() == 1 && (field.castToText() || types.of(column).equals(field.rowType()))) {
      byte[] text = values.get(0).getBytes(StandardCharsets.UTF_8);
      field.decoder().decode(text, 0, text.length, row, index);
      return true;
    }
    boolean mayHaveValue =
        live.leaves().stream().allMatch(this::mayBeRewritten)
            && live.leaves().stream()
                .anyMatch(
                    leaf -> column.hasDefault() || leaf.oldValues().containsKey(column.name()));
    if (!values.isEmpty() || column.expressionOid() != 0 || mayHaveValue) {
      row.setUnfit(index, "a value that the server computed for each row");
      return true;
    }
    return false;
  }

  private boolean wasCreatedUnderKnownParent(PartitionMember leaf) {
    return leaf.createdAsPartition() && known.baseline().attachments().containsKey(leaf.parent());
  }

  private boolean mayBeRewritten(PartitionMember leaf) {
    return known.baseline().lacks(leaf) || known.baseline().hadOtherFile(leaf);
  }

  private PostgresColumnDefinition field(ObservedColumn seen, boolean fromCatalog) {
    PostgresColumnDefinition old = known.field(seen.number()).orElse(null);
    Attribute now = live.attribute(seen.number()).orElse(null);
    boolean replicated = replicates(seen, old, now);
    boolean text = old == null ? known.selection().castsToText(seen.name()) : old.castToText();
    ColumnType rowType = TEXT;
    long base = 0;
    char delimiter = ',';
    if (replicated || known.selection().filtersOn(seen.number())) {
      if (!fromCatalog && old != null && old.hasType(seen.type(), seen.modifier())) {
        rowType = old.rowType();
        base = old.base();
        delimiter = old.delimiter();
      } else {
        rowType = text ? TEXT : types.of(seen.type(), seen.modifier());
        boolean bytes =
            old == null ? known.selection().castsToBytes(seen.name()) : old.rowType().equals(BYTES);
        if (bytes && TextTypeCastRules.printsHex(types.base(seen.type()))) {
          rowType = BYTES;
        }
        base = types.base(seen.type()).oid();
        delimiter = types.delimiter(seen.type());
      }
    }
    // The log does not show a column's collation, version or expression. They keep their old
    // values, so that the later comparison with the catalog finds any change.
    if (old != null && !fromCatalog) {
      return new PostgresColumnDefinition(
          seen.number(),
          seen.name(),
          seen.type(),
          seen.modifier(),
          rowType,
          base,
          delimiter,
          old.collation(),
          old.deterministic(),
          old.version(),
          old.expressionOid(),
          replicated,
          text);
    }
    return new PostgresColumnDefinition(
        seen.number(),
        seen.name(),
        seen.type(),
        seen.modifier(),
        rowType,
        base,
        delimiter,
        now == null ? "" : now.collation(),
        now == null || now.deterministic(),
        now != null && fromCatalog ? now.version() : "",
        now == null ? 0 : now.expressionOid(),
        replicated,
        text);
  }

  /**
   * Whether a column is replicated. One that was added and dropped again between two reads of the
   * catalog never is.
   */
  private boolean replicates(
      ObservedColumn seen, @Nullable PostgresColumnDefinition old, @Nullable Attribute now) {
    PostgresTableSelection selection = known.selection();
    if (known.key().contains(seen.number())) {
      return true;
    }
    if (old != null) {
      return old.replicated() && !selection.excludes(seen.name());
    }
    return now != null && selection.selects(now.name()) && !selection.excludes(seen.name());
  }

  private PostgresTableDefinition checked(PostgresTableDefinition next) {
    for (PostgresColumnDefinition was : known.fields()) {
      PostgresColumnDefinition is = next.field(was.number()).orElse(null);
      boolean inKey = known.key().contains(was.number());
      if (is == null && (inKey || known.selection().filtersOn(was.number()))) {
        throw new ResyncRequiredException(
            "column " + was.name() + " of its " + (inKey ? "key" : "filter") + " was dropped");
      }
      if (is != null
          && inKey
          && !is.rowType().equals(was.rowType())
          && !was.rowType().widensTo(is.rowType())) {
        throw new ResyncRequiredException("column " + was.name() + " of its key changed its type");
      }
    }
    return next;
  }
}
