package io.urutau.source.postgres.catalog;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Collects the enum labels that the log has delivered since the catalog was last read.
 *
 * <p>If a label is added, used and renamed between two reads, neither read shows its first name,
 * and yet the target has rows with that name. Only the logged labels reveal this.
 */
final class LoggedEnumLabels {
  /**
   * By the oid of each enum type, its logged labels, each with the first transaction that wrote it.
   */
  private final Map<Long, Map<String, Integer>> labels = new HashMap<>();

  private int[] enumFields = {};

  /** For each of {@link #enumFields}, its type's entry in {@link #labels}. */
  private List<Map<String, Integer>> labelsOfField = List.of();

  private int[] nestingFields = {};
  private boolean nestedLogged;

  /** Finds the fields whose values contain enum labels or composite values. */
  void watchFields(PostgresTableDefinition definition, CatalogTable live) {
    List<PostgresColumnDefinition> enums = fieldsWithPrintedForms(definition, live, true);
    PostgresTypeMapping types = new PostgresTypeMapping(live);
    enumFields = indexes(definition, enums);
    labelsOfField =
        enums.stream()
            .map(
                field ->
                    labels.computeIfAbsent(types.base(field.type()).oid(), none -> new HashMap<>()))
            .toList();
    nestingFields = indexes(definition, fieldsWithPrintedForms(definition, live, false));
  }

  /**
   * Whether an array or composite column could contain an enum label or a composite type that the
   * baseline does not have yet. We do not parse such values for labels. So every logged value is
   * suspect, until the log has passed the catalog read that found the new label or type.
   */
  static boolean mayNestNewTypes(PostgresTableDefinition known, CatalogTable live) {
    Set<String> nested =
        CatalogBaseline.of(live, fieldsWithPrintedForms(known, live, false))
            .printedForms()
            .keySet();
    return !known.baseline().printedForms().keySet().containsAll(nested);
  }

  /** Notes the labels in a row. The function gives each field's text, or null, by its index. */
  void add(int transaction, IntFunction<@Nullable String> row) {
    for (int i = 0; i < enumFields.length; i++) {
      String label = row.apply(enumFields[i]);
      if (label != null && !labelsOfField.get(i).containsKey(label)) {
        labelsOfField.get(i).put(label, transaction);
      }
    }
    for (int field : nestingFields) {
      nestedLogged = nestedLogged || row.apply(field) != null;
    }
  }

  /** Returns whether a logged label may have been renamed since, and forgets the logged labels. */
  boolean checkRenamedAndClear(PostgresTableDefinition known, CatalogTable live) {
    boolean outdated = nestedLogged && mayNestNewTypes(known, live);
    nestedLogged = false;
    for (Map.Entry<Long, Map<String, Integer>> logged : labels.entrySet()) {
      live.type(logged.getKey()).ifPresent(type -> removeCurrent(logged.getValue(), type, live));
      outdated |= !logged.getValue().isEmpty();
      logged.getValue().clear();
    }
    return outdated;
  }

  /**
   * Removes the logged labels that still exist. A label that got its name only after the row was
   * written does not count, because the row has another label that had this name before.
   */
  private static void removeCurrent(
      Map<String, Integer> logged, CatalogTable.CatalogType type, CatalogTable live) {
    for (Map.Entry<String, String> label : type.printedForms().entrySet()) {
      String version = Objects.requireNonNull(type.versions().get(label.getKey()));
      logged.computeIfPresent(
          label.getValue(),
          (name, writer) -> live.isWrittenSince(version, writer + 1) ? writer : null);
    }
  }

  /**
   * Finds the fields in use that are enums if {@code directly} is true, and otherwise those that
   * are composites or contain an enum or a composite.
   */
  private static List<PostgresColumnDefinition> fieldsWithPrintedForms(
      PostgresTableDefinition definition, CatalogTable live, boolean directly) {
    PostgresTypeMapping types = new PostgresTypeMapping(live);
    return definition.usedFields().stream()
        .filter(field -> hasPrintedForms(types, field))
        .filter(field -> hasLabels(types.base(field.type()).printedForms()) == directly)
        .toList();
  }

  private static boolean hasPrintedForms(
      PostgresTypeMapping types, PostgresColumnDefinition field) {
    Map<String, String> printedForms = new HashMap<>();
    types.collectPrintedForms(field.type(), printedForms);
    return !printedForms.isEmpty();
  }

  private static boolean hasLabels(Map<String, String> printedForms) {
    return printedForms.keySet().stream().anyMatch(part -> part.startsWith("label"));
  }

  private static int[] indexes(
      PostgresTableDefinition definition, List<PostgresColumnDefinition> fields) {
    return fields.stream().mapToInt(field -> definition.indexOf(field.number())).toArray();
  }
}
