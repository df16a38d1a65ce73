package io.urutau.sink.clickhouse;

import io.urutau.event.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.TableSchema;
import io.urutau.sink.Found;
import io.urutau.sink.SinkCodes;
import io.urutau.state.Declared;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Looks at a target, and gives it to an epoch: to go on with, to copy into, or to adopt. */
record Setup(Target target) {
  Found find() {
    Optional<Standing> stored;
    Optional<Existing> table;
    Optional<Standing> ours;
    // A live run may swap the table between two of these reads.
    do {
      stored = target.read();
      table = target.existing();
      ours = target.describing(stored, table);
    } while (ours.isEmpty()
        && !(stored.equals(target.read()) && uuid(table).equals(uuid(target.existing()))));
    if (ours.isEmpty()) {
      return table.filter(found -> found.rows() > 0).isPresent()
          ? new Found.Foreign(null, false, List.of(), SinkCodes.FOREIGN_ROWS.error(target.name()))
          : new Found.Nothing();
    }
    Standing standing = ours.get();
    return disturbance(standing, table.orElseThrow())
        .filter(change -> target.read().equals(Optional.of(standing)))
        .<Found>map(
            change ->
                new Found.Disturbed(
                    standing.stored(), ClickHouseCodes.ALTERED.error(target.name(), change)))
        .orElse(new Found.Ours(standing.stored()));
  }

  /**
   * A table of ours is replaced by a copy whatever it has. Someone else chose any other's shape.
   */
  void check(TableSchema rows) {
    Optional<Existing> table = target.existing();
    if (table.isEmpty() && !target.route().createIfNotExists()) {
      throw SinkCodes.MISSING.error(target.name());
    }
    if (target.describing(target.read(), table).isEmpty()) {
      table
          .flatMap(found -> found.misfit(Layout.of(rows)))
          .ifPresent(
              reason -> {
                throw ClickHouseCodes.MISFIT.error(target.name(), reason);
              });
    }
  }

  /** Completes the last commit, and makes sure that no earlier epoch makes another. */
  void resume(TableState expected, String author) {
    claim(
        expected,
        found -> {
          Standing standing = found.orElseThrow();
          new Completion(target, standing).run();
          return standing.ownedBy(author);
        });
  }

  Standing adopt(TableState next) {
    Layout layout = Layout.of(next.followed().schema());
    Existing table = ensure(layout);
    makeSafe(target.name());
    long seq =
        target
            .server()
            .count(
                "SELECT max(%s) FROM %s"
                    .formatted(Sql.name(layout.own().seq()), Sql.name(target.name())));
    return claim(
        null,
        found ->
            new Standing(
                next,
                next.author(),
                table.uuid(),
                layout.own(),
                null,
                seq,
                Standing.Steps.NONE,
                List.of(Declared.of(target.route(), next.author()))));
  }

  Standing beginCopy(@Nullable TableState expected, TableState next) {
    Layout layout = Layout.of(next.followed().schema());
    ensure(layout);
    return claim(
        expected,
        found -> {
          found.ifPresent(this::completeIfPossible);
          Existing table = target.existing().orElseThrow(target::moved);
          if (found.isEmpty() && table.rows() > 0) {
            throw SinkCodes.FOREIGN_ROWS.error(target.name());
          }
          return new Standing(
              next,
              next.author(),
              table.uuid(),
              found.map(Standing::own).orElse(layout.own()),
              newStaging(table, layout, next),
              found.map(Standing::seq).orElse(0L),
              Standing.Steps.NONE,
              found
                  .map(Standing::declarations)
                  .orElse(List.of(Declared.of(target.route(), next.author()))));
        });
  }

  /**
   * Replaces the standing, and drops the helpers that it leaves without a use. They are listed
   * first, so they are of epochs that this one has fenced off, however late it drops them.
   */
  private Standing claim(
      @Nullable TableState expected, Function<Optional<Standing>, Standing> change) {
    List<String> helpers = target.helpers();
    Standing claimed =
        target.update(
            stored -> {
              Optional<Standing> found = target.describing(stored, target.existing());
              if (!found.map(Standing::state).equals(Optional.ofNullable(expected))) {
                throw target.moved();
              }
              return change.apply(found);
            });
    String kept = claimed.staging() == null ? "" : claimed.staging().table();
    helpers.stream().filter(helper -> !helper.equals(kept)).forEach(target::drop);
    return claimed;
  }

  /** The copy replaces whatever a commit that cannot be completed leaves wrong. */
  private void completeIfPossible(Standing standing) {
    try {
      new Completion(target, standing).run();
    } catch (UrutauException e) {
      if (e.is(ClickHouseCodes.UNAVAILABLE)) {
        throw e;
      }
    }
  }

  /**
   * A table that fits is the pattern, with the codecs, indexes and TTL that users have given it.
   */
  private Standing.Staging newStaging(Existing table, Layout layout, TableState next) {
    TableName copy = target.newHelper();
    boolean alike =
        table.misfit(layout).isEmpty()
            && (next.shown() == null || next.shown().schema().isLike(layout.rows()));
    target
        .server()
        .execute(
            "CREATE TABLE "
                + Sql.name(copy)
                + " "
                + (alike ? "AS " + Sql.name(target.name()) : layout.definition()));
    makeSafe(copy);
    String uuid = Existing.find(target.server(), copy).orElseThrow(target::moved).uuid();
    return new Standing.Staging(copy.name(), uuid, layout.own(), next.sequence());
  }

  private Existing ensure(Layout layout) {
    check(layout.rows());
    target.registers().create();
    target
        .server()
        .execute(
            "CREATE TABLE IF NOT EXISTS " + Sql.name(target.name()) + " " + layout.definition());
    return target.existing().orElseThrow(target::moved);
  }

  private void makeSafe(TableName table) {
    target.server().execute("ALTER TABLE " + Sql.name(table) + " MODIFY SETTING " + Layout.SAFETY);
  }

  private Optional<String> disturbance(Standing standing, Existing table) {
    Standing.Staging staging = standing.staging();
    if (staging != null) {
      return target.helpers().contains(staging.table())
          ? Optional.empty()
          : Optional.of("the table of its copy, " + staging.table() + ", is gone");
    }
    boolean inFlux = standing.steps().reshaping() != null || !standing.uuid().equals(table.uuid());
    return inFlux ? Optional.empty() : table.misfit(standing.followed());
  }

  private static Optional<String> uuid(Optional<Existing> table) {
    return table.map(Existing::uuid);
  }
}
