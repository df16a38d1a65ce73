package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.plan.TableName;
import io.urutau.state.StoredDeclaration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Remembers a few facts from each target's last lookup, so that the later steps of its start need
 * not load it again. They only spare calls: no write of state relies on them.
 */
final class LastLookups {
  private final Set<TableName> absent = ConcurrentHashMap.newKeySet();
  private final Set<TableName> withSource = ConcurrentHashMap.newKeySet();
  private final Map<TableName, StoredDeclaration> declarations = new ConcurrentHashMap<>();
  private final Map<TableName, MarkerNeed> markerNeeds = new ConcurrentHashMap<>();

  /** The tables whose folders have other names than they, by namespace and folder. */
  private final Map<TableName, String> locations = new ConcurrentHashMap<>();

  /** A table needs a marker when it resumes. The snapshot is null unless its rows are unproven. */
  record MarkerNeed(@Nullable Long unprovenSnapshot) {}

  void foundAbsent(TableName name) {
    forget(name);
    absent.add(name);
  }

  void found(TableName name, TableMetadata table) {
    forget(name);
    if (SourceDroppedProperty.read(table) == null) {
      withSource.add(name);
    }
    if (MarkerCommitter.hasFormerReferences(table)) {
      markerNeeds.put(name, new MarkerNeed(null));
    }
    DeclarationProperties.latest(name, table).ifPresent(latest -> declarations.put(name, latest));
    String location = LocationUtil.stripTrailingSlash(table.location());
    String folder = location.substring(location.lastIndexOf('/') + 1);
    if (!folder.equals(name.name()) && !folder.equals(LakeClient.sanitizeName(name.name()))) {
      locations.put(new TableName(name.namespace(), folder), location);
    }
  }

  void foundUnproven(TableName name, long snapshot) {
    markerNeeds.put(name, new MarkerNeed(snapshot));
  }

  Optional<MarkerNeed> takeMarkerNeed(TableName name) {
    return Optional.ofNullable(markerNeeds.remove(name));
  }

  void forget(TableName name) {
    absent.remove(name);
    withSource.remove(name);
    markerNeeds.remove(name);
    declarations.remove(name);
  }

  boolean wasAbsent(TableName name) {
    return absent.contains(name);
  }

  boolean mayBeMarkedDropped(TableName name) {
    return !withSource.contains(name);
  }

  /** Returns the declaration that the lookup found, to the first caller only. */
  Optional<StoredDeclaration> takeDeclaration(TableName name) {
    return Optional.ofNullable(declarations.remove(name));
  }

  /**
   * Returns the location that a catalog would give a new table of this name, if another table is
   * there. A renamed table keeps the folder of its old name.
   */
  Optional<String> takenLocation(TableName name) {
    TableName sanitized = new TableName(name.namespace(), LakeClient.sanitizeName(name.name()));
    return Optional.ofNullable(locations.getOrDefault(name, locations.get(sanitized)));
  }
}
