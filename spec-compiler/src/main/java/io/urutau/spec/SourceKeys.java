package io.urutau.spec;

import io.urutau.config.ListType;
import io.urutau.config.NameTypes;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.plan.ByteSizeText;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TablePattern;
import io.urutau.plan.TablePolicies;
import java.util.List;

/** The keys under {@code source} that every source has. */
final class SourceKeys {

  static final SpecKey<String> KIND =
      SpecKey.of("kind", ScalarTypes.TEXT, "the kind of source").required();
  static final SpecKey<List<TablePattern>> EXCLUDE =
      SpecKey.of(
          "exclude",
          new ListType<>(NameTypes.EXCLUDED),
          "patterns of tables that wildcards leave out");
  static final SpecKey<String> SNAPSHOT_MODE =
      SpecKey.of(
              "snapshotMode",
              ScalarTypes.choice(List.of("initial", "none")),
              "whether a new target gets a first copy")
          .byDefault(
              TableKeys.DEFAULT_POLICIES.bootstrap() == TablePolicies.Bootstrap.NONE
                  ? "none"
                  : "initial");
  static final SpecKey<TablePolicies.OnTruncate> ON_TRUNCATE =
      SpecKey.of(
          "onTruncate",
          ScalarTypes.choice(List.of(TablePolicies.OnTruncate.values())),
          "what TRUNCATE does; by default propagate for upsert tables and ignore for append tables");

  static final SpecKey<Long> MAX_HELD_LOG =
      SpecKey.of(
              "maxHeldLog",
              ScalarTypes.SIZE,
              "how much log a failed or paused table may hold back, if it can be repaired from the source")
          .byDefault(ByteSizeText.text(SourcePlan.DEFAULT_MAX_HELD_LOG));

  private SourceKeys() {}
}
