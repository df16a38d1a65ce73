package io.urutau.sink.iceberg;

import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.error.ErrorCode;
import io.urutau.lake.LakeCodes;
import io.urutau.lake.storage.SchemeFileIO;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkHarness;
import io.urutau.testing.servers.AzuriteServer;
import io.urutau.testing.servers.FakeGcs;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.StorageCredential;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Writes to Azurite and to an imitation of GCS, and checks the errors when they refuse. */
class CloudStorageTest {
  private static final String AZURE_KEY = "adls.auth.shared-key.account.key";
  private static final String GCS_TOKEN = "gcs.oauth2.token";
  private static final String WRONG = "d3Jvbmc=";

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(names = {"AZURE", "GCS"})
  void aTableIsCompactedExpiredAndListed(TestLake lake) {
    assertMaintained(lake.create(folder), folder);
  }

  @Test
  void namesWhatIsWrongWithAzure() {
    AzuriteServer azure = AzuriteServer.shared();
    assertRefusals(azure.newWarehouse(), azure.fileIoProperties(), AZURE_KEY);
  }

  @Test
  void namesWhatIsWrongWithGcs() {
    FakeGcs gcs = FakeGcs.shared();

    assertRefusals(gcs.newWarehouse(), gcs.fileIoProperties(), GCS_TOKEN);
  }

  @Test
  void eachStoreGetsTheCredentialThatWasVendedForTheLocation() throws IOException {
    AzuriteServer azure = AzuriteServer.shared();
    String inAzure = azure.newWarehouse();
    String inGcs = FakeGcs.shared().newWarehouse();
    Map<String, String> properties = new HashMap<>(azure.fileIoProperties());
    properties.putAll(FakeGcs.shared().fileIoProperties());
    properties.putAll(Map.of(AZURE_KEY, WRONG, GCS_TOKEN, WRONG));
    String sas = "adls.sas-token." + AzuriteServer.HOST;
    List<StorageCredential> vended =
        List.of(
            StorageCredential.create(inAzure, Map.of(sas, azure.sasToken("rl"))),
            StorageCredential.create(inAzure + "/own", Map.of(sas, azure.sasToken("rwdlc"))),
            StorageCredential.create(inGcs + "/own", Map.of(GCS_TOKEN, FakeGcs.TOKEN)));
    // This is more than one block or chunk of either store.
    byte[] bytes = new byte[17 << 20];
    new Random(1).nextBytes(bytes);

    try (FileIO io =
        CatalogUtil.loadFileIO(SchemeFileIO.class.getName(), properties, null, vended)) {
      for (String warehouse : List.of(inAzure, inGcs)) {
        String file = warehouse + "/own/a b+c";
        write(io, file, bytes);
        try (InputStream in = io.newInputFile(file).newStream()) {
          assertThat(in.readAllBytes()).isEqualTo(bytes);
        }
        assertThat(list(io, warehouse + "/own/")).containsExactly(file);
        assertThatThrownBy(() -> io.deleteFile(warehouse + "/other"))
            .hasMessageFindingMatch("403|refreshing the access token");
      }
    }
  }

  static void assertMaintained(SinkPlan plan, Path folder) {
    try (SinkHarness run = IcebergTestPlans.run(plan, folder);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.copy(List.of(row(1L, "one"), row(2L, "two")));
      run.change(List.of(row(1L, "uno")), List.of());
      run.change(List.of(row(3L, "three")), List.of());
      Table table = otherTool.table();
      String data = table.location() + "/data/";
      List<String> before = list(table.io(), data);

      assertThat(MaintenanceHarness.compact(run))
          .containsKey(MaintenanceTask.Compaction.FILES_REMOVED);
      run.change(List.of(row(4L, "four")), List.of(row(2L, null)));
      MaintenanceHarness.expire(run, 1);

      assertThat(otherTool.rows())
          .containsExactlyInAnyOrder(row(1L, "uno"), row(3L, "three"), row(4L, "four"));
      assertThat(list(table.io(), data))
          .doesNotContainAnyElementsOf(before)
          .containsAll(
              ExternalIcebergClient.tasks(otherTool.table()).stream()
                  .map(task -> task.file().location())
                  .toList());
    }
  }

  private void assertRefusals(String warehouse, Map<String, String> properties, String secret) {
    assertFails(LakeCodes.NO_BUCKET, warehouse.replace("//lake", "//absent"), properties);
    Map<String, String> wrong = new HashMap<>(properties);
    wrong.put(secret, WRONG);
    assertThat(assertFails(LakeCodes.DENIED, warehouse, wrong)).doesNotContain(WRONG);
    assertThat(folder).isEmptyDirectory();
  }

  private String assertFails(ErrorCode code, String warehouse, Map<String, String> properties) {
    SinkPlan plan = TestLake.inSqlite(folder, warehouse, properties);
    try (Sink sink = SinkHarness.open("orders", plan, folder)) {
      return SinkHarness.failure(code, sink::record);
    }
  }

  private static void write(FileIO io, String location, byte[] bytes) throws IOException {
    try (OutputStream out = io.newOutputFile(location).create()) {
      out.write(bytes);
    }
  }

  private static List<String> list(FileIO io, String prefix) {
    List<String> locations = new ArrayList<>();
    ((SchemeFileIO) io).list(prefix, file -> locations.add(file.location()));
    return locations;
  }
}
