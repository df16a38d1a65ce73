package io.urutau.spec;

import io.urutau.config.SpecKey;
import io.urutau.config.SpecLocation;
import io.urutau.config.SpecSection;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TablePattern;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TablePolicies.Bootstrap;
import io.urutau.plan.WriteMode;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Compiles a table's {@link TablePolicies} from the table's own keys and from those of the source
 * and the sink.
 */
record PolicyCompiler(ChosenConnectors chosen) {

  /**
   * Returns the policies that the source's and the sink's keys give every table. A discovered table
   * has only these.
   */
  TablePolicies pipelineWide(WriteMode mode) {
    TablePolicies defaults = TablePolicies.defaults(mode);
    boolean skipsCopy =
        !readsTopics() && ofSource(SourceKeys.SNAPSHOT_MODE).equals(Optional.of("none"));
    return new TablePolicies(
        defaults.autoRecopy(),
        defaults.repairCascades(),
        defaults.nullBadValues(),
        ofSink(SinkKeys.EVOLVE_SCHEMA).orElse(defaults.evolveSchema()),
        ofSource(SourceKeys.ON_TRUNCATE).orElse(defaults.onTruncate()),
        skipsCopy ? Bootstrap.NONE : defaults.bootstrap(),
        null,
        ofSink(SinkKeys.DELETE_MODE).map("equality"::equals).orElse(defaults.equalityDeletes()),
        chosen.sink().map(this::tasks).orElse(List.of()),
        sourceSendsDeadLetters() ? TablePolicies.DeadLetters.MESSAGES : defaults.deadLetters(),
        chosen.readerLimits());
  }

  TablePolicies of(SpecSection table, WriteMode mode) {
    TablePolicies pipelineWide = pipelineWide(mode);
    String onBadValue = table.valueOrDefault(TableKeys.ON_BAD_VALUE);
    return new TablePolicies(
        !readsTopics() && table.valueOrDefault(TableKeys.RECOPY).equals("auto"),
        table.valueOrDefault(TableKeys.CASCADES).equals("repair"),
        !onBadValue.equals("fail"),
        pipelineWide.evolveSchema(),
        pipelineWide.onTruncate(),
        bootstrap(table).orElse(pipelineWide.bootstrap()),
        table
            .value(TableKeys.BOOTSTRAP)
            .flatMap(block -> block.value(TableKeys.POSITION))
            .map(String::strip)
            .orElse(null),
        pipelineWide.equalityDeletes(),
        table.has(MaintenanceKeys.MAINTENANCE) ? tasks(table) : pipelineWide.maintenance(),
        onBadValue.equals("deadLetter")
            ? TablePolicies.DeadLetters.VALUES
            : pipelineWide.deadLetters(),
        pipelineWide.readers());
  }

  /** Whether the entry has {@code adopt-verify}, which compares rows by key. */
  static boolean needsKey(SpecSection table) {
    return bootstrap(table).equals(Optional.of(Bootstrap.ADOPT_VERIFY));
  }

  void check(SpecSection table, WriteMode mode) {
    table
        .value(TableKeys.BOOTSTRAP)
        .ifPresent(
            block ->
                checkPosition(
                    block, table.value(TableKeys.SOURCE).map(TablePattern::toString).orElse("")));
    MaintenanceCompiler.check(table);
    ReaderConflicts.checkCasts(table, chosen.readerLimits());
    if (mode == WriteMode.UPSERT) {
      return;
    }
    if (needsKey(table)) {
      table
          .at(TableKeys.BOOTSTRAP)
          .refuse("adopt-verify compares rows by key, which an append table lacks; use adopt");
    }
    if (table.value(TableKeys.RECOPY).equals(Optional.of("auto"))) {
      table.refuseWithoutEffect(
          TableKeys.RECOPY, "on an append table, which is never copied again automatically");
    }
  }

  /**
   * A topic has no copy that could be skipped. Nor is it ever read again automatically, since it
   * may have lost messages that the target was made from.
   */
  private boolean readsTopics() {
    return chosen.readsTopics();
  }

  private boolean sourceSendsDeadLetters() {
    return chosen
        .sourceSpec()
        .flatMap(spec -> chosen.source().map(spec::sendsDeadLetters))
        .orElse(false);
  }

  private List<MaintenanceTask> tasks(SpecSection owner) {
    return MaintenanceCompiler.tasks(
        owner, chosen.sink().flatMap(SinkCompiler::fileSize).orElse(0L));
  }

  private void checkPosition(SpecSection block, String table) {
    SpecLocation location = block.at(TableKeys.POSITION);
    Optional<String> position = block.value(TableKeys.POSITION).map(String::strip);

    if (!block.value(TableKeys.START_AT).equals(Optional.of("explicit"))) {
      block.refuseWithoutEffect(
          TableKeys.POSITION, "unless the table is adopted and startAt is explicit");
    } else if (!block.has(TableKeys.POSITION)) {
      location.refuse("required when startAt is explicit");
    } else {
      chosen
          .sourceSpec()
          .flatMap(spec -> position.flatMap(text -> spec.positionProblem(text, table)))
          .ifPresent(location::refuse);
    }
  }

  private static Optional<Bootstrap> bootstrap(SpecSection table) {
    return table
        .value(TableKeys.BOOTSTRAP)
        .filter(block -> block.has(TableKeys.BOOTSTRAP_MODE))
        .flatMap(block -> block.value(TableKeys.BOOTSTRAP_MODE))
        .map(mode -> Bootstrap.valueOf(mode.toUpperCase(Locale.ROOT).replace('-', '_')));
  }

  private <T> Optional<T> ofSource(SpecKey<T> key) {
    return chosen.source().flatMap(section -> section.value(key));
  }

  private <T> Optional<T> ofSink(SpecKey<T> key) {
    return chosen.sink().flatMap(section -> section.value(key));
  }
}
