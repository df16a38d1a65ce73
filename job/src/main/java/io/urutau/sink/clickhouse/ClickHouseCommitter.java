package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.sink.Commit;
import io.urutau.sink.Segment;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides each commit by storing its steps with the state, and then takes them. */
final class ClickHouseCommitter implements TableCommitter {
  private final Target target;
  private TableState state;

  ClickHouseCommitter(Target target, TableState state) {
    this.target = target;
    this.state = state;
  }

  @Override
  public StoredTable commit(Commit commit) {
    Standing decided =
        target.update(
            found -> {
              Standing standing = found.orElseThrow(target::moved);
              if (standing.state().equals(commit.next())) {
                return standing;
              }
              if (!standing.state().equals(state)
                  || !standing.owner().equals(commit.next().author())) {
                throw target.moved();
              }
              return after(standing, commit);
            });
    new Completion(target, decided).run();
    state = commit.next();
    return decided.stored();
  }

  @Override
  public boolean completesMovedRows() {
    return true;
  }

  @Override
  public void close() {}

  private Standing after(Standing standing, Commit commit) {
    Existing table =
        target
            .existing()
            .filter(found -> found.uuid().equals(standing.uuid()))
            .orElseThrow(target::moved);
    Standing.Staging staging = standing.staging();
    Standing.Reshaping reshaping = staging == null ? reshaping(standing, commit, table) : null;
    List<Standing.Batch> batches =
        batches(
            commit,
            standing.seq(),
            reshaping == null ? standing.followed().slots() : reshaping.slots());
    long seq = standing.seq() + batches.size();
    String uuid = standing.uuid();
    Layout.Own own =
        reshaping == null ? standing.own() : standing.own().renamed(reshaping.asides());
    String incoming = null;
    if (staging != null && commit.next().copy() == null) {
      incoming = staging.table();
      uuid = staging.uuid();
      own = staging.own();
      if (Existing.find(target.server(), target.helper(incoming)).isEmpty()) {
        throw target.moved();
      }
      staging = null;
    } else if (commit.truncate()) {
      // A TRUNCATE that came late would take newer rows with it.
      TableName empty = target.newHelper();
      target.server().execute("CREATE TABLE " + Sql.name(empty) + " AS " + Sql.name(target.name()));
      incoming = empty.name();
      uuid = Existing.find(target.server(), empty).orElseThrow(target::moved).uuid();
    }
    return new Standing(
        commit.next(),
        standing.owner(),
        uuid,
        own,
        staging,
        seq,
        new Standing.Steps(incoming, reshaping, batches),
        standing.declarations());
  }

  /** Null unless the commit changes the columns. Refuses what cannot be done in place. */
  private Standing.@Nullable Reshaping reshaping(Standing standing, Commit commit, Existing table) {
    Layout before = standing.followed();
    table
        .misfit(before)
        .ifPresent(
            change -> {
              throw ClickHouseCodes.ALTERED.error(target.name(), change);
            });
    Standing.Reshaping plan =
        new Alterations(target.name(), table, before, commit.next().followed().schema())
            .plan(commit.segments().stream().map(Segment::schema));
    return plan.clauses().isEmpty()
            && plan.slots().equals(Layout.of(commit.next().followed().schema()).slots())
        ? null
        : plan;
  }

  private List<Standing.Batch> batches(Commit commit, long lastSeq, List<Layout.Slot> slots) {
    List<Standing.Batch> batches = new ArrayList<>();
    long seq = lastSeq;
    for (Segment segment : commit.segments()) {
      List<Integer> columns = segment.schema().columns().stream().map(Column::id).toList();
      List<Standing.Batch> moved = MovedBatch.prepare(target, segment, columns, slots, seq + 1);
      batches.addAll(moved);
      seq += moved.size();
      BatchWriter partial = new BatchWriter(target, segment.schema());
      segment.partialRows().forEach(partial::write);
      for (String table : BatchWriter.tablesOf(partial.finish())) {
        batches.add(new Standing.Batch(table, columns, ++seq, true));
      }
      for (String table : BatchWriter.tablesOf(segment.files())) {
        batches.add(new Standing.Batch(table, columns, ++seq, false));
      }
    }
    // A batch that is gone counts as inserted from here on.
    if (!batches.isEmpty()
        && !target.helpers().containsAll(batches.stream().map(Standing.Batch::table).toList())) {
      throw target.moved();
    }
    return batches;
  }
}
