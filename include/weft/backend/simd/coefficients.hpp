#pragma once

// Written by tools/fit_coefficients.py. Each polynomial starts with its constant term.

namespace weft::detail::simd {

template <class T>
struct coefficients;

template <>
struct coefficients<float> {
    static constexpr int erf_limit = 4;
    static constexpr int angle_limit = 4096;
    /// log(2), as a sum
    static constexpr float ln2[] = {6.93115234e-01F, 3.19461833e-05F};
    /// pi/2, as a sum
    static constexpr float half_pi[] = {1.57080078e+00F, -4.45358455e-06F, -8.70613803e-10F, 6.22337197e-14F};
    /// exp(r) = 1 + r + r^2 p(r)
    static constexpr float exp[] = {4.99999970e-01F, 1.66665375e-01F, 4.16676328e-02F, 8.36734287e-03F,
                                    1.38575537e-03F};
    /// 2 atanh(s) = 2s + s^3 p(s^2)
    static constexpr float log[] = {6.66667819e-01F, 3.99772525e-01F, 2.98787951e-01F};
    /// sin(r) = r + r^3 p(r^2)
    static constexpr float sin[] = {-1.66666538e-01F, 8.33211839e-03F, -1.95094646e-04F};
    /// cos(r) = 1 + r^2 p(r^2)
    static constexpr float cos[] = {-5.00000000e-01F, 4.16666195e-02F, -1.38866610e-03F, 2.43809791e-05F};
    /// erf(x) = x + x p(x^2), below 1
    static constexpr float erf_near[] = {1.28379166e-01F, -3.76126260e-01F, 1.12835974e-01F, -2.68543288e-02F,
                                         5.18931216e-03F, -8.01885501e-04F, 7.88249745e-05F};
    /// erf(x) = 1 - exp(p(x - 1)), from 1 to erf_limit
    static constexpr float erf_far[] = {-1.84960556e+00F, -2.63896513e+00F, -8.43139052e-01F, -4.14102972e-02F,
                                        9.72723216e-03F,  -1.69981248e-03F, 1.51528220e-04F};
};

template <>
struct coefficients<double> {
    static constexpr int erf_limit = 6;
    static constexpr int angle_limit = 1048576;
    /// log(2), as a sum
    static constexpr double ln2[] = {6.9314718055989033e-01, 5.4979230187083712e-14};
    /// pi/2, as a sum
    static constexpr double half_pi[] = {1.5707963267341256e+00, 6.0771005063039660e-11, 2.0222662487111665e-21,
                                         8.4784276603688996e-32};
    /// exp(r) = 1 + r + r^2 p(r)
    static constexpr double exp[] = {5.0000000000000067e-01, 1.6666666666666594e-01, 4.1666666666566370e-02,
                                     8.3333333333867506e-03, 1.3888888934884970e-03, 1.9841269726800220e-04,
                                     2.4801501289092219e-05, 2.7557398138036492e-06, 2.7627632937241969e-07,
                                     2.5057721861294397e-08};
    /// 2 atanh(s) = 2s + s^3 p(s^2)
    static constexpr double log[] = {6.6666666666667374e-01, 3.9999999999397762e-01, 2.8571428745911026e-01,
                                     2.2222198223179571e-01, 1.8183582269297421e-01, 1.5313592519740213e-01,
                                     1.4800555253576078e-01};
    /// sin(r) = r + r^3 p(r^2)
    static constexpr double sin[] = {-1.6666666666666627e-01, 8.3333333333210566e-03,  -1.9841269828724050e-04,
                                     2.7557313313603447e-06,  -2.5050698315505423e-08, 1.5893291960672346e-10};
    /// cos(r) = 1 + r^2 p(r^2)
    static constexpr double cos[] = {-5.0000000000000000e-01, 4.1666666666666463e-02,  -1.3888888888860937e-03,
                                     2.4801587283484036e-05,  -2.7557312943902940e-07, 2.0875558377260940e-09,
                                     -1.1352029691579316e-11};
    /// erf(x) = x + x p(x^2), below 1
    static constexpr double erf_near[] = {1.2837916709551256e-01,  -3.7612638903183543e-01, 1.1283791670945130e-01,
                                          -2.6866170643256995e-02, 5.2239776072699456e-03,  -8.5483259825432252e-04,
                                          1.2055295112667001e-04,  -1.4924740785377576e-05, 1.6447471190594618e-06,
                                          -1.6208829856810202e-07, 1.3721520406351094e-08,  -7.7985438505499473e-10};
    /// erf(x) = 1 - exp(p(x - 1)), from 1 to erf_limit
    static constexpr double erf_far[] = {-1.8496055099332482e+00, -2.6389675142347619e+00, -8.4310725636018424e-01,
                                         -4.1561098008744413e-02, 1.0033825002160240e-02,  -1.9779000836345306e-03,
                                         2.3731177983850595e-04,  2.6309306890243891e-05,  -2.7224403594747865e-05,
                                         9.7071942675729319e-06,  -2.1686846945118665e-06, 2.3240135455439776e-07,
                                         4.2908515332833674e-08,  -2.7448293926152938e-08, 6.8858682703194996e-09,
                                         -1.0224117895649089e-09, 8.7360009193559315e-11,  -3.3215750555095080e-12};
};

}  // namespace weft::detail::simd
