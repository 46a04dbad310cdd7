<PAMDataset>
  <PAMRasterBand band="1">
    <Description>1990-01-01</Description>
    <Histograms>
      <HistItem>
        <HistMin>276.421637641059</HistMin>
        <HistMax>283.6832207573785</HistMax>
        <BucketCount>72</BucketCount>
        <IncludeOutOfRange>0</IncludeOutOfRange>
        <Approximate>0</Approximate>
        <HistCounts>1|1|0|0|0|0|0|1|0|1|1|0|0|3|0|0|2|0|1|1|1|0|0|3|1|1|2|0|3|3|0|0|3|0|1|2|4|2|0|2|1|2|1|0|1|3|2|2|0|3|1|2|0|2|1|0|0|0|4|1|1|1|2|0|0|1|0|0|0|0|0|1</HistCounts>
      </HistItem>
    </Histograms>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">276.47137451172</MDI>
      <MDI key="STATISTICS_MAXIMUM">283.63348388672</MDI>
      <MDI key="STATISTICS_MEAN">280.1903567844</MDI>
      <MDI key="STATISTICS_STDDEV">1.6592960535582</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="2">
    <Description>1990-02-01</Description>
    <Histograms>
      <HistItem>
        <HistMin>273.6120535532634</HistMin>
        <HistMax>288.1827767690023</HistMax>
        <BucketCount>72</BucketCount>
        <IncludeOutOfRange>0</IncludeOutOfRange>
        <Approximate>0</Approximate>
        <HistCounts>1|0|0|0|0|0|0|0|0|1|0|1|0|0|1|0|2|1|1|0|0|0|0|3|0|1|0|3|1|1|0|5|0|1|2|0|2|4|2|3|2|5|3|1|0|1|1|0|2|1|1|1|1|0|0|0|2|0|1|1|1|3|3|2|1|0|1|0|0|0|0|2</HistCounts>
      </HistItem>
    </Histograms>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">273.71185302734</MDI>
      <MDI key="STATISTICS_MAXIMUM">288.08297729492</MDI>
      <MDI key="STATISTICS_MEAN">281.86344909668</MDI>
      <MDI key="STATISTICS_STDDEV">3.1949985362162</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="3">
    <Description>1990-03-01</Description>
    <Histograms>
      <HistItem>
        <HistMin>272.6829821268718</HistMin>
        <HistMax>292.4970715840657</HistMax>
        <BucketCount>72</BucketCount>
        <IncludeOutOfRange>0</IncludeOutOfRange>
        <Approximate>0</Approximate>
        <HistCounts>1|0|0|0|0|0|0|0|0|0|0|2|1|0|0|1|1|3|1|0|0|1|0|1|0|1|0|0|1|1|1|1|1|1|2|1|1|0|4|2|7|2|1|2|1|4|1|5|1|1|1|1|1|0|2|4|0|0|0|1|1|1|1|2|0|1|0|0|0|0|1|1</HistCounts>
      </HistItem>
    </Histograms>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">272.81869506836</MDI>
      <MDI key="STATISTICS_MAXIMUM">292.36135864258</MDI>
      <MDI key="STATISTICS_MEAN">283.9155714247</MDI>
      <MDI key="STATISTICS_STDDEV">4.1309481662627</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="4">
    <Description>1990-04-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="5">
    <Description>1990-05-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="6">
    <Description>1990-06-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="7">
    <Description>1990-07-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="8">
    <Description>1990-08-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="9">
    <Description>1990-09-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="10">
    <Description>1990-10-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="11">
    <Description>1990-11-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="12">
    <Description>1990-12-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="13">
    <Description>1991-01-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="14">
    <Description>1991-02-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="15">
    <Description>1991-03-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="16">
    <Description>1991-04-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="17">
    <Description>1991-05-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="18">
    <Description>1991-06-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="19">
    <Description>1991-07-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="20">
    <Description>1991-08-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="21">
    <Description>1991-09-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="22">
    <Description>1991-10-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="23">
    <Description>1991-11-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="24">
    <Description>1991-12-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="25">
    <Description>1992-01-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="26">
    <Description>1992-02-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="27">
    <Description>1992-03-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="28">
    <Description>1992-04-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="29">
    <Description>1992-05-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="30">
    <Description>1992-06-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="31">
    <Description>1992-07-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="32">
    <Description>1992-08-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="33">
    <Description>1992-09-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="34">
    <Description>1992-10-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="35">
    <Description>1992-11-01</Description>
  </PAMRasterBand>
  <PAMRasterBand band="36">
    <Description>1992-12-01</Description>
  </PAMRasterBand>
</PAMDataset>
