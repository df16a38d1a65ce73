package io.urutau.plan;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lists a table's settings from the spec as text. The text is stored with the target, so that a
 * later run can log which settings have changed.
 */
public final class DeclaredSettings {
  private DeclaredSettings() {}

  /**
   * Returns the settings by name. They are stored, so a later version may add names but must keep
   * the form of these values.
   */
  public static Map<String, String> of(TableRoute route) {
    TablePolicies policies = route.policies();
    Map<String, String> settings = new TreeMap<>();
    settings.put("rows", route.declaration());
    settings.put("partitionBy", route.partitionBy().toString());
    settings.put("workers", Integer.toString(route.writers()));
    settings.put("recopy", policies.autoRecopy() ? "auto" : "manual");
    settings.put("cascades", policies.repairCascades() ? "repair" : "ignore");
    settings.put("onBadValue", onBadValue(policies));
    settings.put("evolveSchema", Boolean.toString(policies.evolveSchema()));
    settings.put("onTruncate", policies.onTruncate().name().toLowerCase(Locale.ROOT));
    settings.put("deleteMode", policies.equalityDeletes() ? "equality" : "position");
    Stream.of("compaction", "snapshot_expiry", "orphan_cleanup")
        .forEach(taskName -> settings.put(taskName, "off"));
    policies
        .maintenance()
        .forEach(
            task ->
                settings.put(
                    task.name(),
                    "every " + DurationText.text(task.interval()) + ", " + limits(task)));
    return settings;
  }

  /**
   * Describes the settings that differ, as in {@code workers: 1 → 4}. A setting that only one of
   * the two maps has is ignored. Returns empty text if none differs.
   */
  public static String difference(Map<String, String> old, Map<String, String> next) {
    return new TreeMap<>(next)
        .entrySet().stream()
            .filter(
                setting ->
                    !setting
                        .getValue()
                        .equals(old.getOrDefault(setting.getKey(), setting.getValue())))
            .map(
                setting ->
                    "%s: %s → %s"
                        .formatted(setting.getKey(), old.get(setting.getKey()), setting.getValue()))
            .collect(Collectors.joining("; "));
  }

  private static String onBadValue(TablePolicies policies) {
    if (policies.deadLetters() == TablePolicies.DeadLetters.VALUES) {
      return "deadLetter";
    }
    return policies.nullBadValues() ? "null" : "fail";
  }

  private static String limits(MaintenanceTask task) {
    if (task instanceof MaintenanceTask.Compaction compaction) {
      return "targetFileSize %s, minInputFiles %s, purgeAfter %s"
          .formatted(
              compaction.targetFileSize(),
              compaction.minInputFiles(),
              DurationText.text(compaction.purgeAfter()));
    }
    if (task instanceof MaintenanceTask.Expiry expiry) {
      return "retainLast %s, maxAge %s"
          .formatted(expiry.retainLast(), DurationText.text(expiry.maxAge()));
    }
    return "olderThan " + DurationText.text(((MaintenanceTask.OrphanCleanup) task).olderThan());
  }
}
