package io.urutau.source.postgres.catalog;

import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.CatalogTable.Attribute;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresSession;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Detects DDL on one table, and keeps the table's definition in step with the log reader.
 *
 * <p>Postgres does not log DDL, and the catalog shows only the present, which is ahead of the
 * reader. So when the catalog shows a change, this class writes a mark into the log, and applies
 * the change once the reader has passed that mark. Any method may throw {@link
 * ResyncRequiredException}.
 */
public final class CatalogChangeWatcher {
  /** The table as the catalog showed it just before a mark. It is null if the table was dropped. */
  private record CatalogObservation(@Nullable CatalogTable table, Lsn mark) {}

  private final int index;
  private final PostgresSession session;
  private final LoggedWrites writes = new LoggedWrites();
  private final AttachedPartitionCheck partitions;

  /**
   * The new columns for which the listener was told that the values in older rows are unknown. It
   * is cleared when a pending change is applied.
   */
  private final Set<Integer> unknownOldValues = new HashSet<>();

  private final LoggedEnumLabels labels = new LoggedEnumLabels();
  private TableName name;
  private PostgresTableDefinition known;
  private @Nullable CatalogTable lastObserved;
  private @Nullable CatalogObservation pendingChange;
  private @Nullable String repairReason;
  private boolean skippedUnderOtherName;

  public CatalogChangeWatcher(int index, SourceTable table, PostgresSession session) {
    this.index = index;
    this.name = table.name();
    this.session = session;
    this.partitions = new AttachedPartitionCheck(session, writes);
    this.known = PostgresTableDefinition.of(table);
  }

  public PostgresTableDefinition definition() {
    return known;
  }

  public TableName name() {
    return name;
  }

  /** The table as the pending change has it, if the log has passed that change's mark. */
  public Optional<CatalogTable> dueAt(Lsn position) {
    return Optional.ofNullable(pendingChange)
        .filter(change -> position.covers(change.mark()))
        .map(CatalogObservation::table);
  }

  /**
   * Takes on the table's new name, if no change has been left out and the listener agrees. The
   * caller has checked that no table has the old name.
   */
  public void offerRename(CatalogTable live, ChangeListener listener) {
    if (!skippedUnderOtherName
        && PublicationMembershipCheck.isUninterrupted(
            known.baseline().memberships(), live.memberships())
        && listener.renamed(index, known.describe(live.name()))) {
      name = live.name();
    }
  }

  /** Whether every change that the catalog has shown so far has been applied. */
  public boolean isUpToDate() {
    return pendingChange == null;
  }

  public void truncated(int transaction) {
    writes.truncated(transaction, known);
  }

  /**
   * Notes that the next change is in this leaf. Every later read of the catalog must be able to see
   * that change's transaction.
   */
  public void loggedRowsOf(long leaf) {
    writes.described(leaf, known);
  }

  /**
   * Notes an insert, update or delete. If {@link #loggedRowsOf} is due, it must be called first.
   */
  public void loggedChange(int transaction, byte operation) {
    writes.changed(transaction, operation == 'I');
  }

  /** Prepares {@link #loggedRow} for the definition that {@link #follow} has just arrived at. */
  public void watchRows(CatalogTable live) {
    labels.watchFields(known, live);
  }

  /** Notes the enum labels in a new row. The function gives each field's text by its index. */
  public void loggedRow(IntFunction<@Nullable String> row) {
    labels.add(writes.transaction(), row);
  }

  /** Notes that changes were skipped, because the table had another name when they were made. */
  public void skippedUnderOtherName() {
    skippedUnderOtherName = true;
  }

  /**
   * Compares a fresh read of the catalog with the known definition. A harmless difference is
   * applied at once, and any other becomes pending. Passing the same object again has no effect.
   *
   * @param live null if the table was dropped
   */
  @SuppressWarnings("ReferenceEquality") // A new read may equal the last one.
  public void observe(@Nullable CatalogTable live, ChangeListener listener) {
    if (live != null && live == lastObserved) {
      return;
    }
    lastObserved = live;
    boolean there = live != null && live.name().equals(name);
    if (live != null
        && there
        && !PublicationMembershipCheck.isUninterrupted(
            known.baseline().memberships(), live.memberships())) {
      throw new ResyncRequiredException(
          "it was out of the publication for a while, or the publication was altered");
    }
    if (live != null && writes.forgetLostLeaves(known.baseline(), live)) {
      repairReason = TableRewriteCheck.PARTITION_GONE;
      pendingChange = new CatalogObservation(live, session.mark());
    } else if (live != null && labels.checkRenamedAndClear(known, live)) {
      repairReason = "a new enum label may have been renamed, or a composite type changed";
      pendingChange = new CatalogObservation(live, session.mark());
    } else if (pendingChange != null) {
      // The log may show the newer columns before the old mark. Applying the older observation
      // there would take the definition back in time, so it is replaced.
      if (!sameColumns(pendingChange.table(), live)) {
        pendingChange = new CatalogObservation(live, session.mark());
      }
    } else if (live != null && there && isHarmless(live)) {
      writes.verified(live);
      adopt(known.with(CatalogBaseline.of(live, known.usedFields())), null, listener);
    } else {
      pendingChange = new CatalogObservation(live, session.mark());
    }
  }

  /**
   * Updates the definition to the columns that the log lists for a change.
   *
   * @param live the table as last given to {@link #observe}, with columns that it had at some time
   *     after the change's transaction
   * @return for each logged column, the index of its field in the definition, or -1
   */
  public int[] follow(
      List<ObservedColumn> logged,
      @Nullable CatalogTable live,
      int transaction,
      long position,
      ChangeListener listener) {
    if (live == null || position < known.validFrom()) {
      return matchByName(logged, live != null);
    }
    RelationColumnMatcher.MatchResult found =
        new RelationColumnMatcher(known, live, logged, transaction).bestMatch();
    if (found.uncertain()) {
      String reason =
          "a column was dropped and another added, and the log does not show which of the two a row had";
      if (known.key().isEmpty()) {
        // A table without a key cannot be repaired afterwards.
        throw new ResyncRequiredException(reason);
      }
      repairReason = reason;
    }
    TableDefinitionEvolver evolver = new TableDefinitionEvolver(known, live);
    PostgresTableDefinition next = evolver.toLogged(found.columns());
    TableRewriteCheck.ofColumns(known, next).ifPresent(reason -> repairReason = reason);
    if (pendingChange == null && (repairReason != null || !next.equals(known))) {
      pendingChange = new CatalogObservation(live, session.mark());
    }
    adopt(next, oldRows(evolver, next), listener);
    return found.columns().stream().mapToInt(column -> known.indexOf(column.number())).toArray();
  }

  /**
   * Applies the pending change and tells the listener, if the log has passed its mark.
   *
   * @return false if the table had been dropped or renamed by then
   */
  public boolean applyPendingChange(Lsn position, ChangeListener listener) {
    if (pendingChange == null || !position.covers(pendingChange.mark())) {
      return true;
    }
    CatalogTable live = pendingChange.table();
    if (live == null || !live.name().equals(name)) {
      pendingChange = null;
      return false;
    }
    if (skippedUnderOtherName) {
      throw new ResyncRequiredException("it had another name for a while");
    }
    TableDefinitionEvolver evolver = new TableDefinitionEvolver(known, live);
    PostgresTableDefinition next = evolver.toCurrent();
    if (!hasKey(live)) {
      throw new ResyncRequiredException(
          "its key no longer has a unique index and NOT NULL columns");
    }
    if (!partitions.passes(known.baseline(), live)) {
      return true;
    }
    Row oldRows = oldRows(evolver, next);
    Optional<String> rewrite =
        new TableRewriteCheck(session, known, live, writes, unknownOldValues)
            .find(next)
            .or(() -> TableRewriteCheck.ofColumns(known, next))
            .or(() -> Optional.ofNullable(repairReason));
    pendingChange = null;
    repairReason = null;
    writes.verified(live);
    unknownOldValues.clear();
    adopt(next, oldRows, listener);
    rewrite.ifPresent(reason -> listener.rewritten(index, reason));
    return true;
  }

  private @Nullable Row oldRows(TableDefinitionEvolver evolver, PostgresTableDefinition next) {
    Row row = evolver.oldRows(next);
    for (int field = 0; row != null && field < row.fields(); field++) {
      if (row.isUnfit(field)) {
        unknownOldValues.add(next.replicated().get(field).number());
      }
    }
    return row;
  }

  private void adopt(PostgresTableDefinition next, @Nullable Row oldRows, ChangeListener listener) {
    boolean changed =
        !next.equals(known.with(known.baseline().withHorizon(next.baseline().horizon())));
    known = next;
    if (changed) {
      listener.evolved(index, next.describe(name), oldRows);
    }
  }

  /**
   * Whether the table differs from the definition only in ways that change no row: new enum labels,
   * new empty partitions, or a new file that cannot hide lost rows.
   */
  private boolean isHarmless(CatalogTable live) {
    CatalogBaseline was = known.baseline();
    CatalogBaseline is = CatalogBaseline.of(live, known.usedFields());
    return !skippedUnderOtherName
        && live.lastNumber() == known.lastNumber()
        && live.attributes().stream()
            .map(
                column ->
                    List.of(ObservedColumn.of(column), column.version(), column.expressionOid()))
            .toList()
            .equals(
                known.fields().stream()
                    .map(
                        field ->
                            List.of(field.toObserved(), field.version(), field.expressionOid()))
                    .toList())
        && hasKey(live)
        && is.printedForms().entrySet().containsAll(was.printedForms().entrySet())
        && was.changedPrintedFormIn(is).isEmpty()
        && !LoggedEnumLabels.mayNestNewTypes(known, live)
        && is.attachments().entrySet().containsAll(was.attachments().entrySet())
        && live.partitionTree().stream()
            .allMatch(member -> !was.lacks(member) || member.createdAsPartition())
        && live.leaves().stream().allMatch(leaf -> leaf.kind() == 'r' && leaf.logged())
        && live.leaves().stream().noneMatch(was::missedFirstFile)
        && live.leaves().stream().allMatch(leaf -> writes.writeByCreator(leaf, live).isEmpty())
        && ((!live.partitioned() && live.listed())
            || live.leaves().stream().noneMatch(was::hadOtherFile));
  }

  private boolean hasKey(CatalogTable live) {
    return known.key().isEmpty()
        || PostgresTableRules.isKey(
            live,
            known.key().stream()
                .flatMap(number -> live.attribute(number).stream())
                .map(Attribute::name)
                .toList());
  }

  private static boolean sameColumns(@Nullable CatalogTable one, @Nullable CatalogTable other) {
    if (one == null || other == null) {
      return one == null && other == null;
    }
    return one.attributes().equals(other.attributes())
        && one.lastNumber() == other.lastNumber()
        && one.name().equals(other.name());
  }

  /**
   * Matches the logged columns by name and type, for when the catalog cannot help: the table was
   * dropped, or the change is older than the definition. Every column in use must then be in the
   * log exactly as the definition has it.
   */
  private int[] matchByName(List<ObservedColumn> logged, boolean noOthers) {
    int[] layout = new int[logged.size()];
    Set<PostgresColumnDefinition> missing = new LinkedHashSet<>(known.usedFields());
    missing.removeIf(field -> field.expressionOid() != 0);
    for (int i = 0; i < layout.length; i++) {
      ObservedColumn seen = logged.get(i);
      Optional<PostgresColumnDefinition> match =
          known.fields().stream()
              .filter(
                  field ->
                      field.name().equals(seen.name())
                          && field.hasType(seen.type(), seen.modifier()))
              .findFirst();
      if (match.isEmpty() && noOthers && known.selection().selects(seen.name())) {
        throw new ResyncRequiredException(
            "column " + seen.name() + " changed before the table was described");
      }
      match.ifPresent(missing::remove);
      layout[i] = match.map(known.fields()::indexOf).orElse(-1);
    }
    if (!missing.isEmpty()) {
      throw new ResyncRequiredException(
          "column "
              + missing.iterator().next().name()
              + " had another name or type in part of the log");
    }
    return layout;
  }
}
