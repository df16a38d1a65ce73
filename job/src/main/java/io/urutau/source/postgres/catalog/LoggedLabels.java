package io.urutau.source.postgres.catalog;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The enum labels that the log has given since the last look at the catalog. A label that was added
 * and renamed between two looks is in neither, and only these show its first spelling.
 */
final class LoggedLabels {
  private final Set<String> labels = new HashSet<>();
  private int[] enumFields = {};
  private int[] nestingFields = {};
  private boolean nestedLogged;

  /** Finds the fields to watch. */
  void aim(Definition definition, LiveTable live) {
    TypeMapping types = new TypeMapping(live);
    Map<Boolean, List<Field>> byDirectness =
        definition.used().stream()
            .filter(field -> hasLabels(types, field))
            .collect(
                Collectors.partitioningBy(
                    field -> hasLabels(types.base(field.type()).spellings())));
    enumFields = indexes(definition, byDirectness.getOrDefault(true, List.of()));
    nestingFields = indexes(definition, byDirectness.getOrDefault(false, List.of()));
  }

  /** Takes note of a row, given each field's text. */
  void add(IntFunction<@Nullable String> row) {
    for (int field : enumFields) {
      String label = row.apply(field);
      if (label != null) {
        labels.add(label);
      }
    }
    for (int field : nestingFields) {
      nestedLogged = nestedLogged || row.apply(field) != null;
    }
  }

  /**
   * Whether a logged label may be spelt otherwise by now; then forgets them. Labels inside arrays
   * and composites are not taken apart, so there any new label counts.
   */
  boolean outdated(Definition known, LiveTable live) {
    if (labels.isEmpty() && !nestedLogged) {
      return false;
    }
    Map<String, String> now = Baseline.of(live, known.used()).spellings();
    boolean outdated =
        !now.values().containsAll(labels)
            || (nestedLogged && !known.baseline().spellings().keySet().containsAll(now.keySet()));
    labels.clear();
    nestedLogged = false;
    return outdated;
  }

  private static boolean hasLabels(TypeMapping types, Field field) {
    Map<String, String> spellings = new HashMap<>();
    types.collectSpellings(field.type(), spellings);
    return hasLabels(spellings);
  }

  private static boolean hasLabels(Map<String, String> spellings) {
    return spellings.keySet().stream().anyMatch(part -> part.startsWith("label"));
  }

  private static int[] indexes(Definition definition, List<Field> fields) {
    return fields.stream().mapToInt(field -> definition.indexOf(field.number())).toArray();
  }
}
