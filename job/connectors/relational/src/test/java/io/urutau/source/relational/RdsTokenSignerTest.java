package io.urutau.source.relational;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.Secret;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

class RdsTokenSignerTest {
  /**
   * The inputs and the signature are those of the test of generate_db_auth_token in AWS's Python
   * SDK.
   */
  @Test
  void signsAsAwsDoes() {
    DatabaseUri uri =
        DatabaseUri.parse("mysql://someusername@prod-instance.us-east-1.rds.amazonaws.com:3306");
    Secret token =
        RdsTokenSigner.sign(
            uri,
            "us-east-1",
            AwsCredentialsIdentity.create("akid", "skid"),
            Clock.fixed(Instant.parse("2016-11-07T17:39:33Z"), ZoneOffset.UTC));

    assertThat(token.reveal())
        .startsWith("prod-instance.us-east-1.rds.amazonaws.com:3306/?")
        .contains(
            "Action=connect",
            "DBUser=someusername",
            "X-Amz-Expires=900",
            "X-Amz-Signature=d1138cdbc0ca63eec012ec0fc6c2267e03642168f5884a7795320d4c18374c61");
  }

  @ParameterizedTest
  @CsvSource({
    "shop.abc123.eu-west-1.rds.amazonaws.com, eu-west-1",
    "shop.cluster-ro-abc.us-gov-west-1.rds.amazonaws.com, us-gov-west-1",
    "Shop.abc.rds.cn-north-1.amazonaws.com.cn, cn-north-1"
  })
  void findsTheRegionInTheEndpoint(String host, String region) {
    assertThat(RdsTokenSigner.regionIn(host)).contains(region);
  }
}
