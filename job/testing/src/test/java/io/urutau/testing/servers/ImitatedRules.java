package io.urutau.testing.servers;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/** What a hosted catalog refuses, as its documentation and its users' reports say. */
record ImitatedRules(TestCatalog service) {
  private static final Pattern PROHIBITED_BY_DATABRICKS =
      Pattern.compile("write\\.(metadata|parquet|object-storage)\\..*|commit\\..*");

  void checkName(String name) {
    String allowed =
        switch (service) {
          case S3_TABLES -> "[a-z0-9][a-z0-9_]{0,254}";
          case GLUE -> "[a-z0-9_]{1,255}";
          case DATABRICKS -> "[^./ ]{1,255}";
          default -> ".+";
        };
    require(name.matches(allowed), "The specified name isn't valid");
  }

  void checkCreate(CreateTableRequest request) {
    checkName(request.name());
    checkProperties(request.properties().keySet());
    checkSchema(request.schema());
    require(
        service != TestCatalog.GLUE || request.location() != null,
        "Location information cannot be null while creating an iceberg table");
    require(
        service != TestCatalog.S3_TABLES || (request.location() == null && !request.stageCreate()),
        "The service chooses a table's location, and stages none");
  }

  void checkCommit(TableMetadata base, UpdateTableRequest request) {
    boolean managed = service == TestCatalog.S3_TABLES || service == TestCatalog.DATABRICKS;
    int snapshots = 0;
    for (MetadataUpdate update : request.updates()) {
      if (update instanceof MetadataUpdate.SetSnapshotRef ref) {
        // S3 Tables accepts one, and then stops expiring the table's snapshots.
        require(
            !managed || ref.name().equals(SnapshotRef.MAIN_BRANCH),
            "A tag or a branch is not supported");
      } else if (update instanceof MetadataUpdate.SetProperties properties) {
        checkProperties(properties.updated().keySet());
      } else if (update instanceof MetadataUpdate.AddSchema added) {
        checkSchema(added.schema());
      } else if (update instanceof MetadataUpdate.AddSnapshot added
          && service == TestCatalog.DATABRICKS) {
        require(++snapshots == 1, "Adding multiple snapshots in a single update is not supported");
        require(
            base.formatVersion() > 2
                || !added.snapshot().summary().containsKey(SnapshotSummary.ADDED_DELETE_FILES_PROP),
            "Delete files are not supported");
      }
    }
    long limit =
        switch (service) {
          case BIGLAKE -> 1_000_000;
          case S3_TABLES -> 5_000_000;
          case GLUE -> 20_000_000;
          default -> Long.MAX_VALUE;
        };
    request.requirements().forEach(requirement -> requirement.validate(base));
    TableMetadata.Builder next = TableMetadata.buildFrom(base);
    request.updates().forEach(update -> update.applyTo(next));
    require(
        TableMetadataParser.toJson(next.build()).length() <= limit,
        "Table metadata file exceeds the maximum allowed size");
  }

  void checkRename(String to) {
    if (service == TestCatalog.GLUE) {
      throw new UnsupportedOperationException(
          "RenameTable is not supported for tables in Amazon S3");
    }
    checkName(to);
  }

  void checkDrop(boolean purge) {
    require(service != TestCatalog.S3_TABLES || purge, "A table can be dropped only with purge");
    require(service != TestCatalog.GLUE || !purge, "PurgeRequested cannot be true");
  }

  private void checkProperties(Set<String> names) {
    List<String> prohibited =
        names.stream().filter(PROHIBITED_BY_DATABRICKS.asMatchPredicate()).toList();
    require(
        service != TestCatalog.DATABRICKS || prohibited.isEmpty(),
        "Table properties contain prohibited keys: " + String.join(", ", prohibited));
  }

  private void checkSchema(Schema schema) {
    require(
        service != TestCatalog.DATABRICKS || schema.identifierFieldIds().isEmpty(),
        "Table with identifier columns is not allowed");
  }

  private static void require(boolean holds, String answer) {
    ValidationException.check(holds, "%s", answer);
  }
}
